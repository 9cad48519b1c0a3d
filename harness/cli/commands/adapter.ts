import { resolve } from "node:path";
import { provideRuntime } from "../../../runtimes/provide.ts";
import { parseRuntime } from "../../../runtimes/spec.ts";
import { InputError, unknownChoice } from "../../errors.ts";
import { BODY_SIZES, ladderLayout, READ_PATHS } from "../../plan/ladder.ts";
import { LIMITS } from "../../plan/limits.ts";
import { size } from "../../plan/quantities.ts";
import type { RuntimeChoice } from "../../plan/setups.ts";
import { MIN_BODY_BYTES } from "../../plan/workloads.ts";
import { type Command, command, parseFlag, text, toggle } from "../arguments.ts";
import { say } from "../progress.ts";
import { runJob } from "../run.ts";
import { MEASURING_FLAGS, PROFILE_FLAG, readSettings } from "../settings.ts";
import { RUNTIMES_FLAG, readPackages, readRuntimes } from "../subjects.ts";

const MAX_SIZES = 12;

async function isBun({ runtimeSpec }: RuntimeChoice): Promise<boolean> {
  const spec = parseRuntime(runtimeSpec);
  return (spec.kind === "path" ? await provideRuntime(spec, say) : spec).kind === "bun";
}

function parsePath(name: string): string {
  if (!READ_PATHS.includes(name.toLowerCase())) throw unknownChoice("read path", name, READ_PATHS);
  return name.toLowerCase();
}

export const adapter: Command = command(
  { name: "adapter", description: "Show what Hono's Node adapter costs on POST, and why" },
  {
    ...RUNTIMES_FLAG,
    sizes: text("907,16k", "Body sizes (default: 907,16k,128k,1m)"),
    body: text("FILE", "Your own JSON body"),
    paths: text("json,body-limit", `Ways of reading the body: ${READ_PATHS.join(", ")}`),
    full: toggle("Every path at every size on every runtime"),
    ...PROFILE_FLAG,
    ...MEASURING_FLAGS,
  },
  [
    "adapter",
    "adapter --sizes 907,16k --paths json,body-limit",
    "adapter --body order.json --runtimes node@22,node@24,bun --profile",
  ],
  async (args) => {
    const bodyFile = args.one("body");
    const sizes = args.list("sizes")?.map((given) => parseFlag("sizes", size(MIN_BODY_BYTES, LIMITS.bodyBytes), given));
    if (sizes && sizes.length > MAX_SIZES) throw new InputError(`--sizes takes at most ${MAX_SIZES} sizes.`);
    const paths = args.list("paths")?.map(parsePath) ?? (args.has("full") ? READ_PATHS : undefined);
    const packages = readPackages(args);
    if (new Set(packages.map(({ name }) => name)).size < packages.length)
      throw new InputError("adapter takes one version of a package. `compare` takes two.");
    const settings = readSettings(args, { minRounds: 4, maxRounds: 4, durationMs: 500 });
    const [nodes, buns]: [RuntimeChoice[], RuntimeChoice[]] = [[], []];
    for (const runtime of readRuntimes(args.list("runtimes") ?? ["node@24", "bun"]))
      ((await isBun(runtime)) ? buns : nodes).push(runtime);
    if (nodes.length === 0) throw new InputError("adapter needs a Node among its --runtimes, as in node@24,bun.");
    const layout = ladderLayout({
      nodes,
      buns,
      sizes: [...new Set(sizes ?? (bodyFile ? [] : BODY_SIZES))].sort((a, b) => a - b),
      bodyFile: bodyFile && resolve(bodyFile),
      paths: paths && [...new Set(paths)],
      packages,
    });
    return runJob({ command: "adapter", layout, settings }, args);
  },
);
