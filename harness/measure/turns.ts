import { shuffle, sum } from "simple-statistics";
import { must } from "../plan/plan.ts";
import { platform } from "../platform/index.ts";
import type { Window } from "../store/records.ts";
import type { Bench } from "./bench.ts";
import { coreUsage, snapshot, untilIdle } from "./usage.ts";
import { accept, checkElapsed, type LiveCell, rateOf, startLoad } from "./window.ts";

const TURN_MS = 20;

/** Two servers alternate. With more, each has pauses of seconds, and a choice of neighbours. */
export function isCrowd(servers: unknown[]): boolean {
  return servers.length > 2;
}

/** Finishes one cell's window: drains and checks its server, and throws if the window cannot be trusted. */
export type Settle = () => Promise<Window>;

/**
 * Gives the core to each paused server in turn, each with its own generator, until every one has run for `durationMs`.
 * The machine's drift then falls on all alike. The generators start before the first turn and are stopped after the
 * last, so their counts hold exactly the responses of the time that each server ran.
 */
export async function takeTurns(bench: Bench, cells: LiveCell[], durationMs: number): Promise<Settle[]> {
  const { bootMs, threads } = must(bench.generator, "generator");
  const launchedAt = performance.now();
  const spareMs = 2 * durationMs * cells.length + 30_000;
  const runners = cells.map((cell) => {
    const load = startLoad(bench, cell, {
      until: { interruptedWithinMs: spareMs },
      requestTimeoutMs: cell.requestTimeoutMs + spareMs,
    });
    return { cell, load, runningMs: 0 };
  });
  const generatorsIdle = (): Promise<void> =>
    untilIdle(() => platform.cpuMs(runners.map(({ load }) => load.pid)), 20 * bootMs * cells.length);
  const readCpu = (): { server: number; generator: number }[] =>
    runners.map(({ cell, load }) => ({ server: cell.server.cpuMs(), generator: platform.cpuMs([load.pid]) }));
  await Bun.sleep(bootMs);
  await generatorsIdle();

  const cpuBefore = readCpu();
  const from = snapshot(bench.cores);
  while (sum(runners.map((runner) => runner.runningMs)) < durationMs * runners.length) {
    // A server runs faster after one that left the same code in the caches, so none keeps its neighbour.
    for (const runner of isCrowd(runners) ? shuffle(runners) : runners) {
      const turnStart = performance.now();
      runner.cell.server.resume();
      await Bun.sleep(TURN_MS);
      runner.cell.server.pause();
      runner.runningMs += performance.now() - turnStart;
    }
  }
  const to = snapshot(bench.cores);
  const used = readCpu().map((after, index) => ({
    server: Math.max(0, after.server - (cpuBefore[index]?.server ?? 0)),
    generator: Math.max(0, after.generator - (cpuBefore[index]?.generator ?? 0)),
  }));
  const total = { server: sum(used.map((cpu) => cpu.server)), generator: sum(used.map((cpu) => cpu.generator)) };
  const shared = coreUsage(bench.cores, from, to, total);

  await generatorsIdle();
  for (const { load } of runners) load.interrupt();
  await Promise.allSettled(runners.map(({ load }) => load.report));
  const tookMs = performance.now() - launchedAt;

  return runners.map(({ cell, load, runningMs }, index) => async () => {
    const report = await load.report;
    const responses = await accept(cell, report);
    checkElapsed(report, to.atMs - from.atMs, tookMs);
    const inFlightMs = (cell.connections / rateOf({ responses, runningMs })) * 1000;
    await untilIdle(() => cell.server.cpuMs(), 50 + 2 * inFlightMs);
    const cpu = must(used[index], "CPU reading");
    const usage = { ...shared, server: cpu.server / runningMs, generator: cpu.generator / runningMs / threads };
    return { responses, runningMs, cpuMs: cpu.server, usage };
  });
}
