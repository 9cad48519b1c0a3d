import { sum } from "simple-statistics";
import type { Run } from "../store/run-folder.ts";
import type { Comparison } from "./comparisons.ts";
import { detectableChange, nominalLevel } from "./statistics.ts";

export interface Calibration {
  workload: string;
  /** The standard deviation of one round's log-ratio. */
  spread: number;
  roundMs: number;
  /** The smallest change that so many rounds would find 9 times in 10. */
  detectable: { rounds: number; timeMs: number; change: number }[];
}

export function calibrations({ plan, steps }: Run, decisive: Comparison[]): Calibration[] {
  if (plan.command !== "calibrate") return [];
  const tookMs = sum(steps.filter(({ step }) => step.startsWith("round/")).map((step) => step.tookMs));
  return decisive.flatMap(({ workload, spread, rounds: taken }) => {
    if (workload === null || spread === null) return [];
    const roundMs = tookMs / taken;
    const counts = [...new Set([taken, 5, 10, 20, 40])].sort((a, b) => a - b);
    const detectable = counts.map((rounds) => ({
      rounds,
      timeMs: rounds * roundMs,
      change: detectableChange(spread, rounds, nominalLevel(false)),
    }));
    return [{ workload, spread, roundMs, detectable }];
  });
}
