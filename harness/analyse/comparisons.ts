import { geometricMean } from "simple-statistics";
import { type CellKey, cellId, type Pair, type Plan, setupOf } from "../plan/plan.ts";
import { distinct } from "../plan/setups.ts";
import { recordsOf } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";
import type { Cell, Outcomes, SoundCell, Startup } from "./cells.ts";
import { cpuUsOf, type Figure, groupByCell, rpsOf, type Samples } from "./samples.ts";
import {
  discoveryThreshold,
  nominalLevel,
  pValue,
  type Ratio,
  roundsToSettle,
  type Spread,
  spreadOf,
  toRatio,
  type Verdict,
  verdictOf,
  withInterval,
} from "./statistics.ts";
import { wasSustained } from "./traffic.ts";

export type Metric =
  | "throughput"
  | "cpuPerRequest"
  | "startup"
  | "rssIdle"
  | "rssPeak"
  | "equalTrafficCpu"
  | "equalTrafficP50"
  | "equalTrafficP99"
  | "newConnection";

export interface Comparison extends Ratio {
  kind: Pair["kind"];
  baseline: string;
  candidate: string;
  baselineId: string;
  candidateId: string;
  /** Null for startup. */
  workload: string | null;
  /** Differs from `workload` only between two ways of reading a body. */
  baselineWorkload: string | null;
  metric: Metric;
  rounds: number;
  verdict: Verdict;
  /** Whether a "faster" or "slower" survives the number of comparisons in the run. Only those are findings. */
  confirmed: boolean;
  /** Set where the generator capped one side's rate, or both. */
  bound: "at least" | "at most" | "unknown" | null;
  roundsToSettle: number | null;
  /** The standard deviation of the log-ratio between rounds. */
  spread: number | null;
  degreesOfFreedom: number;
  pValue: number;
}

export function levelOf({ settings }: Plan): number {
  return nominalLevel(settings.minRounds < settings.maxRounds);
}

function boundOf(baseline: SoundCell, candidate: SoundCell): Comparison["bound"] {
  const [isBaselineFloor, isCandidateFloor] = [baseline.limitedBy === "generator", candidate.limitedBy === "generator"];
  if (isBaselineFloor) return isCandidateFloor ? "unknown" : "at most";
  return isCandidateFloor ? "at least" : null;
}

/** A floor can show that its side is faster, and nothing else. */
const VERDICT_UNDER: Record<NonNullable<Comparison["bound"]>, Verdict> = {
  "at least": "faster",
  "at most": "slower",
  unknown: "unsure",
};

function judge(
  plan: Plan,
  pair: Pair,
  metric: Metric,
  logRatio: Spread | undefined,
  doubt: { bound?: Comparison["bound"]; isBiased?: boolean } = {},
): Comparison[] {
  if (!logRatio) return [];
  const { bound = null, isBiased = false } = doubt;
  const logs = withInterval(logRatio, metric === "startup" ? nominalLevel(false) : levelOf(plan));
  const ratio = toRatio(logs);
  const plain = verdictOf(ratio, plan.settings.margin, metric === "throughput");
  const isWithheld = isBiased || (bound !== null && plain !== VERDICT_UNDER[bound]);
  const [baseline, candidate] = [setupOf(plan, pair.baseline.setup), setupOf(plan, pair.candidate.setup)];
  return [
    {
      kind: pair.kind,
      baseline: baseline.label,
      candidate: candidate.label,
      baselineId: baseline.id,
      candidateId: candidate.id,
      workload: metric === "startup" ? null : pair.candidate.workload,
      baselineWorkload: metric === "startup" ? null : pair.baseline.workload,
      metric,
      ...ratio,
      rounds: logs.count,
      verdict: isWithheld ? "unsure" : plain,
      confirmed: false,
      bound,
      roundsToSettle: plain === "unsure" && !isWithheld ? roundsToSettle(logs, plan.settings.margin) : null,
      spread: logs.sd,
      degreesOfFreedom: logs.freedom,
      pValue: pValue(logs),
    },
  ];
}

function pairByRound<T extends { round: number }>(
  baselines: T[],
  candidates: T[],
  value: (record: T) => number,
): Spread | undefined {
  const byRound = new Map(candidates.map((candidate) => [candidate.round, candidate]));
  const logs = baselines.flatMap((baseline) => {
    const candidate = byRound.get(baseline.round);
    return candidate ? [Math.log(value(candidate) / value(baseline))] : [];
  });
  return spreadOf(logs.filter(Number.isFinite));
}

export function isChange({ verdict }: Pick<Comparison, "verdict">): boolean {
  return verdict === "faster" || verdict === "slower";
}

function confirm(plan: Plan, comparisons: Comparison[]): Comparison[] {
  const families = Map.groupBy(comparisons, (comparison) => comparison.metric);
  const thresholds = new Map(
    [...families].map(([metric, family]) => [
      metric,
      discoveryThreshold(
        family.map((one) => one.pValue),
        metric === "startup" ? nominalLevel(false) : levelOf(plan),
      ),
    ]),
  );
  return comparisons.map((comparison) => ({
    ...comparison,
    confirmed: isChange(comparison) && comparison.pValue <= (thresholds.get(comparison.metric) ?? -1),
  }));
}

export function soundCells(cells: Cell[]): (key: CellKey) => SoundCell | undefined {
  const sound = new Map(cells.flatMap((cell) => (cell.status === "ok" ? [[cellId(cell), cell] as const] : [])));
  return (key) => sound.get(cellId(key));
}

export function compare(
  run: Run,
  samples: Samples,
  outcomes: Outcomes,
  cells: Cell[],
  startup: Startup[],
): Comparison[] {
  const { plan, steps } = run;
  const sound = soundCells(cells);
  const paced = groupByCell(recordsOf(steps, "paced"));
  const connects = groupByCell(recordsOf(steps, "connect"));

  const ofLoad = plan.pairs.flatMap((pair) => {
    const [baseline, candidate] = [sound(pair.baseline), sound(pair.candidate)];
    if (!baseline || !candidate) return [];
    const logs = (figure: Figure): Spread | undefined => samples.logRatio(baseline, candidate, figure);
    const isBiased = [baseline, candidate].some((cell) =>
      cell.warnings.some(({ code }) => code === "waiting-in-turns"),
    );
    const hasCpu = baseline.cpuUsPerRequest !== null && candidate.cpuUsPerRequest !== null;
    const found = [
      ...judge(plan, pair, "throughput", logs(rpsOf), { bound: boundOf(baseline, candidate), isBiased }),
      ...judge(plan, pair, "cpuPerRequest", hasCpu ? logs(cpuUsOf) : undefined, { isBiased }),
    ];
    if (!plan.settings.trafficTests) return found;
    const [before = [], after = []] = [baseline, candidate]
      .map(paced)
      .map((windows) => (windows.every(wasSustained) ? windows : []));
    return [
      ...found,
      ...judge(
        plan,
        pair,
        "equalTrafficCpu",
        hasCpu ? pairByRound(before, after, ({ window }) => cpuUsOf({ windows: [window] })) : undefined,
      ),
      ...judge(
        plan,
        pair,
        "equalTrafficP50",
        pairByRound(before, after, ({ window }) => window.latency.p50Ms),
      ),
      ...judge(
        plan,
        pair,
        "equalTrafficP99",
        pairByRound(before, after, ({ window }) => window.latency.p99Ms),
      ),
      ...judge(
        plan,
        pair,
        "newConnection",
        pairByRound(connects(baseline), connects(candidate), ({ latency }) => latency.maxMs),
      ),
      ...judge(
        plan,
        pair,
        "rssIdle",
        logs(({ rss }) => rss.idleBytes),
      ),
      ...judge(
        plan,
        pair,
        "rssPeak",
        logs(({ rss }) => rss.peakBytes),
      ),
    ];
  });

  const timed = new Set(startup.filter((entry) => entry.status === "ok").map((entry) => entry.setup));
  const ofStartup = distinct(plan.pairs, (pair) => `${pair.baseline.setup}\n${pair.candidate.setup}`)
    .filter(
      ({ kind, baseline, candidate }) => kind !== "ceiling" && timed.has(baseline.setup) && timed.has(candidate.setup),
    )
    .flatMap((pair) => {
      const logs = pairByRound(
        outcomes.launches(pair.baseline.setup),
        outcomes.launches(pair.candidate.setup),
        ({ timesMs }) => geometricMean(timesMs),
      );
      return judge(plan, pair, "startup", logs);
    });
  return confirm(plan, [...ofLoad, ...ofStartup]);
}

/** For each pair, throughput, or CPU per request where the generator capped a rate. */
export function deciding(comparisons: Comparison[]): Comparison[] {
  const byKey = new Map(comparisons.map((one) => [comparisonKey(one), one]));
  return comparisons
    .filter((one) => one.metric === "throughput")
    .map((one) => (one.bound ? (byKey.get(comparisonKey({ ...one, metric: "cpuPerRequest" })) ?? one) : one));
}

/** The same for the same ratio in any run. */
export function comparisonKey({ kind, baselineId, candidateId, workload, metric }: Comparison): string {
  return [kind, baselineId, candidateId, workload, metric].join("\n");
}
