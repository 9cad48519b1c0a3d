import type { Cell, Startup } from "../../analyse/cells.ts";
import { type Comparison, isChange, type Metric } from "../../analyse/comparisons.ts";
import { LIMITS } from "../../plan/limits.ts";
import { formatRatio } from "../format.ts";
import type { Entry, Point, Tone } from "../model.ts";
import { missing } from "./view.ts";

export const METRIC_NAMES: Record<Metric, string> = {
  throughput: "throughput",
  cpuPerRequest: "CPU per request",
  equalTrafficCpu: "CPU at equal traffic",
  equalTrafficP50: "p50 at equal traffic",
  equalTrafficP99: "p99 at equal traffic",
  newConnection: "new connections under load",
  startup: "startup time",
  rssIdle: "idle memory",
  rssPeak: "memory under load",
};

export const RATIO_KEY =
  "With 95% intervals. = same within the margin, ? unsure, † could be chance among so many comparisons, ≥ and ≤ the generator capped one side.";

const BOUND_SIGNS = { "at least": "≥ ", "at most": "≤ ", unknown: "" };

export function ratioText({ ratio, bound }: Comparison): string {
  return bound === "unknown" ? "both capped" : `${bound ? BOUND_SIGNS[bound] : ""}${formatRatio(ratio)}×`;
}

/** Near 1, two decimals could hide which side of the margin a bound lies on. */
export function intervalText({ low, high, bound }: Comparison, between = "–"): string | undefined {
  if (low === null || high === null || bound === "unknown") return undefined;
  const show = low > 0.9 && high < 1.1 ? (value: number): string => value.toFixed(3) : formatRatio;
  return `${show(low)}${between}${show(high)}`;
}

function roundsText(rounds: number): string {
  return rounds > LIMITS.rounds ? `over ${LIMITS.rounds} rounds` : `about ${rounds} rounds`;
}

export function verdictText(comparison: Comparison): string {
  const { verdict, metric, confirmed, roundsToSettle, rounds, bound } = comparison;
  if (verdict === "same") return "same";
  if (isChange(comparison)) {
    const word = metric.startsWith("rss") ? (verdict === "faster" ? "less" : "more") : verdict;
    return confirmed ? word : `${word}, but could be chance among so many comparisons`;
  }
  if (rounds < 2) return "unsure: one round gives no verdict";
  if (roundsToSettle) return `unsure: ${roundsText(roundsToSettle)} would settle it`;
  return bound ? "unsure: the generator was the limit" : "unsure: the app waits, so turns misjudge it";
}

function toneOf(comparison: Comparison): Tone {
  if (comparison.verdict === "unsure" || (isChange(comparison) && !comparison.confirmed)) return "unsure";
  return comparison.bound ? "floor" : "sound";
}

function signed(comparison: Comparison): string {
  const sign = { same: " =", unsure: " ?", faster: "", slower: "" }[comparison.verdict];
  if (comparison.bound === "unknown") return ratioText(comparison);
  return ratioText(comparison) + (isChange(comparison) && !comparison.confirmed ? " †" : sign);
}

/** For a grid, where a sign stands for the verdict. */
export function ratioEntry(comparison: Comparison): Entry {
  const needs = comparison.roundsToSettle ? roundsText(comparison.roundsToSettle).replace("about ", "~") : undefined;
  return {
    text: signed(comparison),
    detail: [intervalText(comparison), needs].filter(Boolean).join("\n") || undefined,
    tone: toneOf(comparison),
  };
}

export const RATIO_HEAD: string[] = ["Ratio", "95% interval", "Verdict"];

/** For a table with room for the verdict in words. */
export function ratioCells(comparison: Comparison | undefined): (string | Entry)[] {
  if (!comparison) return ["", "", ""];
  const tone = toneOf(comparison);
  const verdict = verdictText(comparison)
    .replace(/, but could.*/, " †")
    .replace(/: (.*) would settle it/, ": $1");
  return [{ text: ratioText(comparison), tone }, intervalText(comparison) ?? "", { text: verdict, tone }];
}

/** As in "3.98× (3.85 to 4.11)". */
export function ratioPhrase(comparison: Comparison): string {
  const interval = intervalText(comparison, " to ");
  return `${comparison.bound ? `${comparison.bound} ` : ""}${formatRatio(comparison.ratio)}×${interval ? ` (${interval})` : ""}`;
}

/** As in "throughput 3.98× (3.85 to 4.11), faster". */
export function comparisonPhrase(comparison: Comparison): string {
  if (comparison.bound === "unknown") return "throughput unknown, since the generator capped both";
  return `${METRIC_NAMES[comparison.metric]} ${ratioPhrase(comparison)}, ${verdictText(comparison)}`;
}

/** The comparison as a dot, or why there is none. */
export function ratioPoint(
  label: string,
  comparison: Comparison | undefined,
  candidate: Cell | Startup | undefined,
): Point[] {
  if (!comparison) return candidate && candidate.status !== "ok" ? [{ label, ...missing(candidate) }] : [];
  const { ratio, low, high, bound } = comparison;
  const text = signed(comparison);
  return [
    bound === "unknown"
      ? { label, text, tone: "absent" }
      : { label, value: ratio, low, high, text, tone: toneOf(comparison) },
  ];
}
