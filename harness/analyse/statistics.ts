import tCdf from "@stdlib/stats-base-dists-t-cdf";
import tQuantile from "@stdlib/stats-base-dists-t-quantile";
import { mean, sampleStandardDeviation } from "simple-statistics";

export type Verdict = "faster" | "slower" | "same" | "unsure";

export interface Interval {
  low: number | null;
  high: number | null;
}

export interface Estimate extends Interval {
  mean: number;
  /** Null with one value, as are the bounds. */
  sd: number | null;
  count: number;
}

/**
 * The nominal level that gives a true 95%. A run that may stop once its interval is narrow tends to stop when the
 * spread happens to look small, so it uses a stricter one. statistics.test.ts simulates both.
 */
export function nominalLevel(mayStopEarly: boolean): number {
  return mayStopEarly ? 0.97 : 0.95;
}

export function halfWidth(sd: number, count: number, level: number): number {
  return (tQuantile((1 + level) / 2, count - 1) * sd) / Math.sqrt(count);
}

/** Student's interval for the mean of independent values, one from each round. */
export function estimate(values: number[], level: number): Estimate {
  const centre = mean(values);
  if (values.length < 2) return { mean: centre, sd: null, count: values.length, low: null, high: null };
  const sd = sampleStandardDeviation(values);
  const half = halfWidth(sd, values.length, level);
  return { mean: centre, sd, count: values.length, low: centre - half, high: centre + half };
}

export interface Ratio extends Interval {
  ratio: number;
}

export function toRatio({ mean: centre, low, high }: Pick<Estimate, "mean" | "low" | "high">): Ratio {
  return {
    ratio: Math.exp(centre),
    low: low === null ? null : Math.exp(low),
    high: high === null ? null : Math.exp(high),
  };
}

export function verdictOf({ ratio, low, high }: Ratio, margin: number, higherIsFaster: boolean): Verdict {
  if (low === null || high === null) return "unsure";
  if (low >= 1 - margin && high <= 1 + margin) return "same";
  if (low > 1 && ratio > 1 + margin) return higherIsFaster ? "faster" : "slower";
  if (high < 1 && ratio < 1 - margin) return higherIsFaster ? "slower" : "faster";
  return "unsure";
}

const MOST_ROUNDS_FORESEEN = 10_000;

/** The rounds that would give a verdict if the log-ratios kept their mean and spread. */
export function roundsToSettle({ mean: centre, sd, count }: Estimate, margin: number): number | null {
  if (sd === null) return null;
  for (
    let rounds = count + 1;
    rounds < MOST_ROUNDS_FORESEEN;
    rounds = Math.max(rounds + 1, Math.floor(rounds * 1.05))
  ) {
    const half = halfWidth(sd, rounds, nominalLevel(false));
    if (verdictOf(toRatio({ mean: centre, low: centre - half, high: centre + half }), margin, true) !== "unsure")
      return rounds;
  }
  return MOST_ROUNDS_FORESEEN;
}

/** Narrow enough that two equal setups are usually called the same. */
export function isPreciseEnough(logHalfWidth: number, margin: number): boolean {
  return logHalfWidth <= 0.75 * margin;
}

/** The chance of a mean this far from 0 if the true one were 0. */
export function pValue({ mean: centre, sd, count }: Estimate): number {
  if (sd === null || centre === 0) return 1;
  return sd === 0 ? 0 : 2 * tCdf(-Math.abs(centre / (sd / Math.sqrt(count))), count - 1);
}

/**
 * The largest p-value that still counts among so many tests (Benjamini and Hochberg). Where nothing differs, a whole
 * run then has one chance in twenty of any finding, however large it is.
 */
export function discoveryThreshold(pValues: number[], level: number): number {
  const sorted = pValues.toSorted((a, b) => a - b);
  return sorted.findLast((p, index) => p <= ((1 - level) * (index + 1)) / sorted.length) ?? -1;
}

/** The smallest change that so many rounds would call faster or slower 9 times in 10, margin aside. */
export function detectableChange(sd: number, rounds: number, level: number): number {
  return Math.expm1(halfWidth(sd, rounds, level) + (tQuantile(0.9, rounds - 1) * sd) / Math.sqrt(rounds));
}

type Side = Pick<Estimate, "mean" | "sd" | "count">;

/** Welch's interval and test for the difference between the means of two separate runs. */
export function differenceOf(before: Side, after: Side, level: number): Interval & { mean: number; pValue: number } {
  const centre = after.mean - before.mean;
  if (before.sd === null || after.sd === null) return { mean: centre, low: null, high: null, pValue: 1 };
  const [a, b] = [before.sd ** 2 / before.count, after.sd ** 2 / after.count];
  const freedom = (a + b) ** 2 / (a ** 2 / (before.count - 1) + b ** 2 / (after.count - 1)) || 1;
  const error = Math.sqrt(a + b);
  const half = tQuantile((1 + level) / 2, freedom) * error;
  return {
    mean: centre,
    low: centre - half,
    high: centre + half,
    pValue: centre === 0 ? 1 : 2 * tCdf(-Math.abs(centre / error), freedom),
  };
}
