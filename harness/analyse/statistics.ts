import tCdf from "@stdlib/stats-base-dists-t-cdf";
import tQuantile from "@stdlib/stats-base-dists-t-quantile";
import { mean, sampleStandardDeviation, sum } from "simple-statistics";
import { must } from "../plan/plan.ts";

export type Verdict = "faster" | "slower" | "same" | "unsure";

export interface Interval {
  low: number | null;
  high: number | null;
}

/** A mean over rounds, and how well it is known. */
export interface Spread {
  mean: number;
  /** The standard deviation of one round. Null with one round. */
  sd: number | null;
  count: number;
  /** The degrees of freedom behind `sd`. */
  freedom: number;
}

export type Estimate = Spread & Interval;

/**
 * The nominal level that gives a true 95%. A run that may stop once its interval is narrow tends to stop when the
 * spread happens to look small, so it uses a stricter one. statistics.test.ts simulates both.
 */
export function nominalLevel(mayStopEarly: boolean): number {
  return mayStopEarly ? 0.97 : 0.95;
}

export function halfWidth(sd: number, count: number, level: number, freedom = count - 1): number {
  return (tQuantile((1 + level) / 2, freedom) * sd) / Math.sqrt(count);
}

/** Of independent values, one from each round. */
export function spreadOf(values: number[]): Spread | undefined {
  const count = values.length;
  if (count === 0) return undefined;
  return { mean: mean(values), sd: count < 2 ? null : sampleStandardDeviation(values), count, freedom: count - 1 };
}

/** Student's interval. */
export function withInterval(spread: Spread, level: number): Estimate {
  const { mean: centre, sd, count, freedom } = spread;
  if (sd === null) return { ...spread, low: null, high: null };
  const half = halfWidth(sd, count, level, freedom);
  return { ...spread, low: centre - half, high: centre + half };
}

export function estimate(values: number[], level: number): Estimate {
  return withInterval(must(spreadOf(values), "round"), level);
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
export function roundsToSettle({ mean: centre, sd, count, freedom }: Spread, margin: number): number | null {
  if (sd === null) return null;
  for (
    let rounds = count + 1;
    rounds < MOST_ROUNDS_FORESEEN;
    rounds = Math.max(rounds + 1, Math.floor(rounds * 1.05))
  ) {
    const half = halfWidth(sd, rounds, nominalLevel(false), (freedom * (rounds - 1)) / (count - 1));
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
export function pValue({ mean: centre, sd, count, freedom }: Spread): number {
  if (sd === null || centre === 0) return 1;
  return sd === 0 ? 0 : 2 * tCdf(-Math.abs(centre / (sd / Math.sqrt(count))), freedom);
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

/** Welch and Satterthwaite's degrees of freedom for a sum of variances. NaN when all are zero. */
export function freedomOfSum(parts: { variance: number; freedom: number }[]): number {
  return (
    sum(parts.map(({ variance }) => variance)) ** 2 / sum(parts.map(({ variance, freedom }) => variance ** 2 / freedom))
  );
}

/** Welch's interval and test for the difference between the means of two separate runs. */
export function differenceOf(
  before: Spread,
  after: Spread,
  level: number,
): Interval & { mean: number; pValue: number } {
  const centre = after.mean - before.mean;
  if (before.sd === null || after.sd === null) return { mean: centre, low: null, high: null, pValue: 1 };
  const [a, b] = [before.sd ** 2 / before.count, after.sd ** 2 / after.count];
  const freedom =
    freedomOfSum([
      { variance: a, freedom: before.freedom },
      { variance: b, freedom: after.freedom },
    ]) || 1;
  const error = Math.sqrt(a + b);
  const half = tQuantile((1 + level) / 2, freedom) * error;
  return {
    mean: centre,
    low: centre - half,
    high: centre + half,
    pValue: centre === 0 ? 1 : 2 * tCdf(-Math.abs(centre / error), freedom),
  };
}
