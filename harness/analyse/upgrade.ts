import { type Plan, setupOf } from "../plan/plan.ts";
import { recordsOf } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";
import { type Cell, NOT_MEASURED } from "./cells.ts";
import type { Comparison } from "./comparisons.ts";

export interface Compatibility {
  setup: string;
  baseline: string | null;
  /** Null when it could not be tried, as when its runtime did not install. */
  works: boolean | null;
  /** Whether it fails where the baseline does not. */
  breaks: boolean;
  /** The parts of each workload's response that differ from the baseline's. Null when none could be compared. */
  differences: { workload: string; parts: string[] }[] | null;
  warnings: string[];
  newWarnings: string[];
  heapLimitBytes: number | null;
}

/** Failures that say nothing about the app. */
const NOT_THE_APP = ["install", "tool", "shared-port", "wrong-runtime", NOT_MEASURED];

export function compatibility({ plan, steps }: Run, cells: Cell[]): Compatibility[] {
  if (plan.command !== "upgrade") return [];
  const printed = recordsOf(steps, "runtime-warning");
  const warningsOf = (setup: string | undefined): string[] => [
    ...new Set(printed.filter((one) => one.setup === setup).map((one) => one.text)),
  ];
  const checks = recordsOf(steps, "check");
  const facts = recordsOf(steps, "facts");
  return plan.setups.map(({ id }) => {
    const baseline = plan.pairs.find((pair) => pair.candidate.setup === id)?.baseline.setup;
    const own = cells.filter((cell) => cell.setup === id);
    const broken = own.filter((cell) => cell.status !== "ok" && !NOT_THE_APP.includes(cell.code));
    const workedBefore = ({ workload }: Cell): boolean =>
      cells.some((cell) => cell.setup === baseline && cell.workload === workload && cell.status === "ok");
    const compared = checks.flatMap(({ setup, workload, differences }) =>
      setup === id && differences ? [{ workload, parts: differences }] : [],
    );
    return {
      setup: id,
      baseline: baseline ?? null,
      works: broken.length > 0 ? false : own.every((cell) => cell.status === "ok") || null,
      breaks: broken.some(workedBefore) || compared.some(({ parts }) => parts.includes("status")),
      differences: compared.length > 0 ? compared.filter(({ parts }) => parts.length > 0) : null,
      warnings: warningsOf(id),
      newWarnings: baseline ? warningsOf(id).filter((text) => !warningsOf(baseline).includes(text)) : [],
      heapLimitBytes: facts.find(({ setup }) => setup === id)?.heapLimitBytes ?? null,
    };
  });
}

export interface Gate {
  threshold: number;
  passed: boolean;
  failures: string[];
  /** Comparisons whose interval has the threshold inside it. They do not fail the gate. */
  unsure: string[];
}

export function gateOf(plan: Plan, decisive: Comparison[], compatible: Compatibility[]): Gate | null {
  const threshold = plan.settings.failIfSlower;
  if (threshold === null) return null;
  const failures = compatible.filter((one) => one.breaks).map((one) => `${setupOf(plan, one.setup).label} breaks`);
  const unsure: string[] = [];
  for (const { metric, low, high, candidate, workload, bound, verdict, roundsToSettle } of decisive) {
    const what = `${candidate} on ${workload}`;
    const isWithheld = bound !== null || (verdict === "unsure" && roundsToSettle === null);
    if (low === null || high === null || isWithheld) {
      unsure.push(what);
      continue;
    }
    const [leastLoss, mostLoss] = metric === "throughput" ? [1 - high, 1 - low] : [low - 1, high - 1];
    const loss = `at least ${(leastLoss * 100).toFixed(1)}%`;
    if (leastLoss > threshold)
      failures.push(
        metric === "throughput"
          ? `${what} loses ${loss} of its throughput`
          : `${what} needs ${loss} more CPU per request`,
      );
    else if (mostLoss > threshold) unsure.push(what);
  }
  return { threshold, passed: failures.length === 0, failures, unsure };
}
