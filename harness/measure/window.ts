import { Failure } from "../errors.ts";
import type { Server } from "../launch/server.ts";
import { must } from "../plan/plan.ts";
import type { Workload } from "../plan/workloads.ts";
import { platform } from "../platform/index.ts";
import type { SoloWindow, Usage } from "../store/records.ts";
import type { Load, LoadReport, RunningLoad } from "../tools/generator.ts";
import type { Bench } from "./bench.ts";
import { checkBytes, countResponses, type Expectation, recheck } from "./expectation.ts";
import { coreUsage, snapshot } from "./usage.ts";

/** A cell with its running server. */
export interface LiveCell {
  server: Server;
  workload: Workload;
  expected: Expectation;
  connections: number;
  requestTimeoutMs: number;
}

/** Generators keep a record of each response, so a long load is several windows and needs no more memory than one. */
const MAX_WINDOW_MS = 10_000;

export function splitIntoWindows(totalMs: number): number[] {
  const count = Math.ceil(totalMs / MAX_WINDOW_MS);
  return Array.from({ length: count }, () => totalMs / count);
}

export function rateOf({ responses, runningMs }: { responses: number; runningMs: number }): number {
  return (responses / runningMs) * 1000;
}

export type LoadOptions = Pick<Load, "until"> & Partial<Load>;

export function startLoad(
  bench: Bench,
  { server, workload, connections, requestTimeoutMs }: LiveCell,
  options: LoadOptions,
): RunningLoad {
  const load = must(bench.generator, "generator").start({
    origin: server.origin,
    request: workload.main.request,
    connections,
    requestTimeoutMs,
    ...options,
  });
  // It is awaited later, and a generator that dies before then must not count as an unhandled rejection.
  load.report.catch(() => {});
  return load;
}

/** The number of correct responses in a window. Anything else in it fails the cell. The server must be running. */
export async function accept(cell: LiveCell, report: LoadReport): Promise<number> {
  const { server, workload, expected } = cell;
  server.assertAlive();
  const responses = countResponses(report, expected);
  await recheck(server, workload, expected, cell.requestTimeoutMs);
  checkBytes(report.bodyBytes, responses, expected, workload.sizeTolerance);
  return responses;
}

/** The generator's own account of the time must fit the harness's, or it was cut short or is talking nonsense. */
export function checkElapsed({ elapsedMs }: LoadReport, atLeastMs: number, atMostMs: number): void {
  if (elapsedMs >= atLeastMs * 0.9 && elapsedMs <= atMostMs * 1.1) return;
  throw new Failure(
    "tool",
    `The generator reported a load of ${Math.round(elapsedMs)} ms where about ${Math.round(atLeastMs)} ms was asked for.`,
  );
}

/** Watches the middle of a load, clear of the generator's start and of its working out of the report. */
async function watchUsage(bench: Bench, { server }: LiveCell, load: RunningLoad, durationMs: number): Promise<Usage> {
  const { bootMs, threads } = must(bench.generator, "generator");
  const leadMs = Math.min(bootMs, durationMs / 2);
  const readAfter = async (waitMs: number) => {
    await Promise.race([Bun.sleep(waitMs), load.report]);
    return { generator: platform.cpuMs([load.pid]), server: server.cpuMs(), cores: snapshot(bench.cores) };
  };
  const from = await readAfter(leadMs);
  const to = await readAfter(durationMs - leadMs - 10);
  const wallMs = to.cores.atMs - from.cores.atMs;
  const cpuMs = { server: Math.max(0, to.server - from.server), generator: Math.max(0, to.generator - from.generator) };
  return {
    server: cpuMs.server / wallMs,
    generator: cpuMs.generator / wallMs / threads,
    ...coreUsage(bench.cores, from.cores, to.cores, cpuMs),
  };
}

/** Loads one running server. Requests in flight at the end are awaited and counted, so none burdens the next window. */
export async function loadAlone(
  bench: Bench,
  cell: LiveCell,
  durationMs: number,
  options: Partial<Load> = {},
): Promise<SoloWindow> {
  const startedAt = performance.now();
  const cpuBefore = cell.server.cpuMs();
  const load = startLoad(bench, cell, { until: { durationMs }, ...options });
  const usage = await watchUsage(bench, cell, load, durationMs);
  const report = await load.report;
  const cpuMs = Math.max(0, cell.server.cpuMs() - cpuBefore);
  const tookMs = performance.now() - startedAt;
  const responses = await accept(cell, report);
  // A paced load ends with its last request, which is due up to one interval before the deadline.
  checkElapsed(report, durationMs - (options.ratePerSecond ? 1000 / options.ratePerSecond : 0), tookMs);
  if (!report.latency) throw new Failure("tool", "The generator reported responses but no latency.");
  return { responses, runningMs: report.elapsedMs, cpuMs, usage, latency: report.latency };
}
