// Tries the stated limits under a cap on memory and time, on Linux. Usage: bun bench/limits.ts [TRIAL...]
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Summary } from "../harness/analyse/summary.ts";
import { ProcessTree } from "../harness/launch/tree.ts";
import { LIMITS } from "../harness/plan/limits.ts";
import { scratchPath, spawnOwned } from "../harness/platform/children.ts";
import type { StoredStep } from "../harness/store/records.ts";
import { readRun } from "../harness/store/run-folder.ts";
import { HARNESS, runParts } from "./drive.ts";

const CAP = { bytes: 3 * 2 ** 30, seconds: 900 };
const BRIEF = ["--rounds", "1", "--warmup", "100ms", "--duration", "200ms"];

/** Prints a command's time, the peak memory of all its processes together, and what became of its cells. */
async function attempt(label: string, args: string[]): Promise<void> {
  const startedAt = performance.now();
  const seconds = (): number => (performance.now() - startedAt) / 1000;
  const argv = [...HARNESS, ...args, "--json", "--out", scratchPath("run")];
  const child = spawnOwned(argv, { env: process.env, output: "pipe" });
  const tree = new ProcessTree(child.pid, "none");
  let peakBytes = 0;
  const watch = setInterval(() => {
    tree.refresh();
    peakBytes = Math.max(peakBytes, tree.memory().rssBytes);
    if (peakBytes > CAP.bytes || seconds() > CAP.seconds) child.kill("SIGKILL");
  }, 50);
  const [stdout, stderr] = await Promise.all([
    new Response(child.stdout).text(),
    new Response(child.stderr).text(),
    child.exited,
  ]);
  clearInterval(watch);
  const cost = `${seconds().toFixed(1)} s, ${Math.round(peakBytes / 2 ** 20)} MiB`;
  await tree.end();
  if (child.signalCode) return console.log(`${label}: past the cap, at ${cost}`);
  if (!stdout) return console.log(`${label}: exit status ${child.exitCode}, ${stderr.trim().split("\n").at(-1)}`);
  const { cells }: Summary = JSON.parse(stdout);
  const outcomes = Map.groupBy(cells, (cell) =>
    cell.status === "ok" ? ["ok", ...cell.warnings.map(({ code }) => code)].join("+") : cell.code,
  );
  console.log(`${label}: ${cost}; ${[...outcomes].map(([what, some]) => `${some.length} ${what}`).join(", ")}`);
}

/** The reference run with each round of load and of startup taken so many times. */
function enlargedReference(times: number): string {
  const [reference, folder] = [join(import.meta.dir, "../results/reference/all"), scratchPath("enlarged")];
  cpSync(reference, folder, { recursive: true });
  const copyOf = (step: StoredStep, copy: number): StoredStep => ({
    ...step,
    step: `${step.step}/${copy}`,
    records: step.records.map((record) => {
      if (record.type === "load")
        return { ...record, round: record.round * times + copy, heat: `${record.heat}/${copy}` };
      return record.type === "startup" ? { ...record, round: record.round * times + copy } : record;
    }),
  });
  const steps = readRun(reference).steps.flatMap((step) =>
    /^(round|startup)\/\d/.test(step.step) ? Array.from({ length: times }, (_, copy) => copyOf(step, copy)) : [step],
  );
  writeFileSync(join(folder, "samples.jsonl"), steps.map((step) => `${JSON.stringify(step)}\n`).join(""));
  return folder;
}

/** A config file for an app that reads each body and answers with so many bytes. */
function appConfig(requests: object[], responseBytes: number): string {
  const folder = scratchPath("app");
  mkdirSync(folder);
  const server = `const answer = Buffer.alloc(${responseBytes}, "x");
require("node:http").createServer((request, response) => request.resume().on("end", () => response.end(answer))).listen(process.env.PORT);`;
  writeFileSync(join(folder, "server.cjs"), server);
  writeFileSync(join(folder, "body.txt"), Buffer.alloc(LIMITS.bodyBytes, "x"));
  const config = JSON.stringify({ entry: "server.cjs", requests });
  writeFileSync(join(folder, "harness.jsonc"), config.padEnd(LIMITS.configBytes));
  return join(folder, "harness.jsonc");
}

const TRIALS: Record<string, () => Promise<void>> = {
  async duration() {
    const solo = ["all", "--apps", "node-http", "--runtimes", "24", "--workloads", "json", "--schedule", "solo"];
    for (const time of ["1m", "10m"])
      await attempt(`A load of ${time}`, [...solo, "--rounds", "1", "--duration", time]);
  },
  async report() {
    for (const times of [1, 10, 20])
      await attempt(`report on ${times}× the reference run`, ["report", enlargedReference(times)]);
  },
  connections: () =>
    attempt(`${LIMITS.connections} connections`, [
      ...["compare", "hono:node@24", "hono:bun", "--workloads", "json", "--rounds", "2"],
      ...["--connections", String(LIMITS.connections)],
    ]),
  rounds: () =>
    attempt(`${LIMITS.rounds} rounds`, [
      ...["calibrate", "bun-serve:bun", "--warmup", "0", "--duration", "100ms"],
      ...["--rounds", String(LIMITS.rounds)],
    ]),
  setups: () =>
    attempt(`${LIMITS.comparedSetups} setups`, [
      ...["compare", ...Array(LIMITS.comparedSetups).fill("hono:bun")],
      ...["--workloads", "json", ...BRIEF],
    ]),
  async files() {
    const compare = ["compare", "app:node@24", "app:bun", "--rounds", "1", "--warmup", "100ms", "--config"];
    const requests = Array.from({ length: LIMITS.requests }, (_, at) => ({ path: `/${at}` }));
    await attempt(`${LIMITS.requests} requests in the largest config`, [
      ...[...compare, appConfig(requests, 2)],
      ...["--duration", "100ms", "--schedule", "solo"],
    ]);
    const upload = { method: "POST", path: "/", bodyFile: "body.txt" };
    await attempt("The largest body", [...compare, appConfig([upload], 2)]);
    await attempt("The largest response", [...compare, appConfig([{ path: "/" }], LIMITS.responseBytes)]);
  },
  pipelining: () =>
    attempt(`Pipelining ${LIMITS.pipelining}`, [
      ...["calibrate", "node-http:node@24", "--generator", "autocannon", "--rounds", "1"],
      ...["--pipelining", String(LIMITS.pipelining)],
    ]),
};

await runParts(TRIALS, process.argv.slice(2));
