import { must, type Plan } from "../plan/plan.ts";
import type { Cell, SoundCell } from "./cells.ts";
import { levelOf } from "./comparisons.ts";
import { cpuUsOf, rpsOf, type Samples } from "./samples.ts";
import { discoveryThreshold, pValue, type Spread, toRatio, verdictOf, withInterval } from "./statistics.ts";

export interface Ranking {
  workload: string;
  /** The runtime whose apps are ranked, or null for all setups. */
  runtime: string | null;
  metric: "throughput" | "cpuPerRequest";
  /** Best first. The setups in one tier could not be told apart from its leader. */
  tiers: string[][];
}

function rank(plan: Plan, samples: Samples, cells: SoundCell[]): Pick<Ranking, "metric" | "tiers"> | null {
  const byCpu = cells.some((cell) => cell.limitedBy === "generator");
  /** Positive where `better` is. */
  const lead = (better: SoundCell, worse: SoundCell): Spread | undefined =>
    byCpu ? samples.logRatio(better, worse, cpuUsOf) : samples.logRatio(worse, better, rpsOf);
  const [first] = cells;
  if (!first || cells.length < 3) return null;
  const strength = new Map(cells.map((cell) => [cell, lead(cell, first)?.mean ?? 0]));
  const ordered = cells.toSorted((a, b) => (strength.get(b) ?? 0) - (strength.get(a) ?? 0));
  const leads = ordered.flatMap((better, at) => ordered.slice(at + 1).map((worse) => lead(better, worse)));
  if (!leads.every((one): one is Spread => one !== undefined && one.sd !== null)) return null;
  const level = levelOf(plan);
  const threshold = discoveryThreshold(leads.map(pValue), level);
  const beats = (better: SoundCell, worse: SoundCell): boolean => {
    const found = withInterval(must(lead(better, worse), "ratio"), level);
    return pValue(found) <= threshold && verdictOf(toRatio(found), plan.settings.margin, true) === "faster";
  };
  const tiers: SoundCell[][] = [];
  for (const cell of ordered) {
    const tier = tiers.at(-1);
    if (tier?.[0] && !beats(tier[0], cell)) tier.push(cell);
    else tiers.push([cell]);
  }
  return { metric: byCpu ? "cpuPerRequest" : "throughput", tiers: tiers.map((tier) => tier.map((cell) => cell.setup)) };
}

export function rankings(plan: Plan, samples: Samples, cells: Cell[]): Ranking[] {
  if (plan.command !== "all" && plan.command !== "compare") return [];
  const sound = cells.filter((cell) => cell.status === "ok");
  return [...Map.groupBy(sound, (cell) => cell.workload)].flatMap(([workload, ofWorkload]) =>
    [...Map.groupBy(ofWorkload, (cell) => (plan.command === "all" ? cell.runtime : null))].flatMap(
      ([runtime, rivals]) => {
        const ranking = rank(plan, samples, rivals);
        return ranking ? [{ workload, runtime, ...ranking }] : [];
      },
    ),
  );
}
