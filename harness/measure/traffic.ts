import { Failure } from "../errors.ts";
import { must } from "../plan/plan.ts";
import type { SoloWindow } from "../store/records.ts";
import type { Latency } from "../tools/generator.ts";
import type { Bench } from "./bench.ts";
import { countResponses } from "./expectation.ts";
import { type Pace, rampMs } from "./sizing.ts";
import { accept, type LiveCell, loadAlone, startLoad } from "./window.ts";

export const PACED_MS = 800;
export const BURST = 16;

/** Low enough to hold when a noisy machine halves its speed, and for the generator to keep time. */
export function sustainableRate(flatOutRates: number[]): number {
  const rate = Math.min(5000, 0.4 * Math.min(...flatOutRates));
  return Math.max(1, Math.floor(Number(rate.toPrecision(2))));
}

export function loadPaced(bench: Bench, cell: LiveCell, ratePerSecond: number): Promise<SoloWindow> {
  const { durationFixed, durationMs } = bench.plan.settings;
  const forEnough = Math.min(5000, (24 / ratePerSecond) * 1000);
  return loadAlone(bench, cell, Math.min(10_000, Math.max(durationFixed ? durationMs : PACED_MS, forEnough)), {
    ratePerSecond,
  });
}

/** Opens a burst of new connections, one request each, while the server is flat out on its established ones. */
export async function connectUnderLoad(bench: Bench, cell: LiveCell, pace: Pace): Promise<Latency> {
  const requestTimeoutMs = cell.requestTimeoutMs + ((2 * BURST * cell.connections) / pace.ratePerSecond) * 1000;
  const background = startLoad(bench, cell, { until: { durationMs: 2 * requestTimeoutMs }, requestTimeoutMs });
  await Bun.sleep(must(bench.generator, "generator").bootMs + 50 + rampMs(pace));
  const burst = startLoad(bench, cell, {
    until: { requests: BURST },
    connections: BURST,
    freshConnections: true,
    requestTimeoutMs,
  });
  const report = await burst.report.finally(background.interrupt);
  await accept(cell, await background.report);
  countResponses(report, cell.expected);
  if (!report.latency) throw new Failure("tool", "The generator reported responses but no latency.");
  return report.latency;
}
