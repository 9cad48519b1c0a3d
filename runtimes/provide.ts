import { InputError, messageOf } from "../harness/errors.ts";
import type { Say } from "../harness/tools/cache.ts";
import { findRuntime } from "./discover.ts";
import { identify, type Runtime } from "./identify.ts";
import { installBun } from "./install-bun.ts";
import { installNode } from "./install-node.ts";
import type { RuntimeSpec } from "./spec.ts";

/** What plain `node` means on a machine that has none. */
const FALLBACK_NODE = "24";

export async function provideRuntime(spec: RuntimeSpec, say: Say): Promise<Runtime> {
  if (spec.kind === "path") {
    return identify(spec.path, "given path").catch((error) => {
      throw new InputError(`Cannot use ${spec.label} as a runtime: ${messageOf(error)}`);
    });
  }
  const found = await findRuntime(spec.kind, spec.range);
  if (found) return found;
  if (spec.kind === "bun") return installBun(spec.range, say);
  return installNode(spec.range === "*" ? FALLBACK_NODE : spec.range, say);
}
