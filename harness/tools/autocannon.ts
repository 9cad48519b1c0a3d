import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { provideRuntime } from "../../runtimes/provide.ts";
import { parseRuntime } from "../../runtimes/spec.ts";
import { scratchPath, signal } from "../platform/children.ts";
import { cached, type Say } from "./cache.ts";
import { cleanEnv, startCommand } from "./command.ts";
import { deadlineMs, type Generator, type Load, type RunningLoad } from "./generator.ts";
import { parseToolOutput } from "./output.ts";
import { installPackages } from "./sources.ts";

const VERSION = "9.0.0";
/** The same for every run, so that the generator is no variable. */
const RUNS_ON = "node@24";

const counts = z.record(z.string(), z.int());
const reportSchema = z.object({
  statuses: counts,
  errors: counts,
  bodyBytes: z.number(),
  elapsedMs: z.number().positive(),
  latency: z.object({ p50Ms: z.number(), p99Ms: z.number(), maxMs: z.number() }).nullable(),
});

function start(argv: string[], pipelining: number, load: Load): RunningLoad {
  const { origin, request, connections, until, requestTimeoutMs } = load;
  const file = scratchPath("load.json");
  const { method, headers, body } = request;
  const timeout = Math.ceil(requestTimeoutMs / 1000);
  writeFileSync(
    file,
    JSON.stringify({
      url: origin + request.path,
      method,
      headers,
      body: body?.toString("base64"),
      connections,
      pipelining,
      timeout,
      ...until,
    }),
  );
  const { pid, outcome } = startCommand([...argv, file], { env: cleanEnv(), timeoutMs: deadlineMs(load) });
  const report = outcome
    .then((ended) => parseToolOutput("autocannon", reportSchema, ended))
    .finally(() => rmSync(file, { force: true }));
  return { pid, interrupt: () => signal(pid, "SIGINT"), report };
}

/** Flat-out load only: autocannon sends a fixed rate in bursts once a second, which no latency survives. */
export async function provideAutocannon(
  pipelining: number,
  say: Say,
): Promise<{ name: string; version: string; generator: Generator }> {
  const node = await provideRuntime(parseRuntime(RUNS_ON), say);
  const driver = readFileSync(join(import.meta.dir, "autocannon-driver.cjs"));
  const folder = await cached("autocannon", `${VERSION}-${Bun.hash(driver).toString(16)}`, say, async (target) => {
    say(`Installing autocannon ${VERSION}`);
    writeFileSync(join(target, "package.json"), JSON.stringify({ dependencies: { autocannon: VERSION } }));
    writeFileSync(join(target, "driver.cjs"), driver);
    await installPackages(target);
  });
  const argv = [node.path, join(folder, "driver.cjs")];
  return {
    name: "autocannon",
    version: VERSION,
    generator: { start: (load) => start(argv, pipelining, load), threads: 1, bootMs: 600 },
  };
}
