import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { seeded } from "../../test/runs.ts";
import {
  differenceOf,
  discoveryThreshold,
  estimate,
  isPreciseEnough,
  nominalLevel,
  pValue,
  roundsToSettle,
  toRatio,
  verdictOf,
} from "./statistics.ts";

test("matches a t interval worked by hand", () => {
  const found = estimate([1, 2, 3, 4, 5], 0.95);
  expect(found.low).toBeCloseTo(1.0368, 3);
  expect(found.high).toBeCloseTo(4.9632, 3);
  expect(pValue(found)).toBeCloseTo(0.01324, 4);
  expect(
    differenceOf({ mean: 0, sd: 1, count: 5, freedom: 4 }, { mean: 2, sd: 1, count: 5, freedom: 4 }, 0.95).low,
  ).toBeCloseTo(0.5416, 3);
});

test.each([
  [1.0, 0.98, 1.02, "same"],
  [1.02, 1.01, 1.03, "same"],
  [1.02, 1.005, 1.035, "unsure"],
  [1.04, 1.01, 1.07, "faster"],
  [1.1, 0.99, 1.22, "unsure"],
  [0.9, 0.85, 0.95, "slower"],
  [4, null, null, "unsure"],
])("a ratio of %p from %p to %p is %s", (ratio, low, high, verdict) => {
  expect(verdictOf({ ratio, low, high }, 0.03, true)).toBe(verdict);
});

test("less CPU is faster", () => {
  expect(verdictOf({ ratio: 0.5, low: 0.4, high: 0.6 }, 0.03, false)).toBe("faster");
});

test("swapping the sides inverts the interval", async () => {
  const logs = fc.array(fc.double({ min: -2, max: 2, noNaN: true }), { minLength: 2, maxLength: 12 });
  const property = fc.property(logs, (values) => {
    const [forth, back] = [values, values.map((value) => -value)].map((side) => estimate(side, 0.95));
    expect(forth.low).toBeCloseTo(-back.high, 8);
  });
  await fc.assert(property, { seed: 1 });
});

test("the rounds said to settle a verdict do, and four fifths as many do not", () => {
  const rounds = roundsToSettle({ mean: 0, sd: 0.08, count: 5, freedom: 4 }, 0.03);
  const verdictAt = (count) =>
    verdictOf(
      toRatio(
        estimate(
          Array.from({ length: count }, (_, at) => (at % 2 ? 0.079 : -0.079)),
          0.95,
        ),
      ),
      0.03,
      true,
    );
  expect(verdictAt(2 * Math.ceil(rounds / 2))).toBe("same");
  expect(verdictAt(2 * Math.floor(rounds * 0.4))).toBe("unsure");
});

describe("intervals cover 95%", () => {
  const TRIALS = 2500;
  const TRUTH = Math.log(1.1);

  /** The machine's speed wanders, the second server of a round sees a little more of the drift, and the order swaps. */
  function coverage({ sd, outliers, minRounds, maxRounds, level }) {
    const { uniform, normal } = seeded(20261225);
    let covered = 0;
    for (let trial = 0; trial < TRIALS; trial++) {
      const logs = [];
      const trend = 0.005 * normal();
      let speed = 0;
      let found = null;
      do {
        speed += 0.15 * normal();
        const side = (isSecond) =>
          speed + (isSecond ? trend : 0) + (sd / Math.SQRT2) * normal() - (uniform() < outliers ? 0.3 * uniform() : 0);
        const isCandidateSecond = logs.length % 2 === 0;
        logs.push(TRUTH + side(isCandidateSecond) - side(!isCandidateSecond));
        found = logs.length >= minRounds ? estimate(logs, level) : null;
      } while (!found || (logs.length < maxRounds && !isPreciseEnough((found.high - found.low) / 2, 0.03)));
      if (found.low <= TRUTH && TRUTH <= found.high) covered++;
    }
    return covered / TRIALS;
  }

  // 2,500 trials know a coverage to within about 0.9 points.
  test.each([0, 0.05])("with fixed rounds, drift and an outlier rate of %p", (outliers) => {
    const found = coverage({ sd: 0.03, outliers, minRounds: 5, maxRounds: 5, level: nominalLevel(false) });
    expect(found).toBeGreaterThan(0.941);
    expect(found).toBeLessThan(0.985);
  });

  for (const outliers of [0, 0.05]) {
    test.each([0.01, 0.02, 0.03, 0.04, 0.08])(
      `with the stopping rule, an outlier rate of ${outliers} and a spread of %p`,
      (sd) => {
        expect(coverage({ sd, outliers, minRounds: 5, maxRounds: 14, level: nominalLevel(true) })).toBeGreaterThan(
          0.941,
        );
      },
    );
  }

  test("but not if a run that stops early uses the plain level", () => {
    expect(coverage({ sd: 0.035, outliers: 0, minRounds: 5, maxRounds: 14, level: 0.95 })).toBeLessThan(0.941);
  });
});

test("among 300 comparisons of equals, about one run in twenty has any finding", () => {
  const { normal } = seeded(7);
  const runs = Array.from({ length: 100 }, () =>
    Array.from({ length: 300 }, () =>
      pValue({
        mean: normal() / Math.sqrt(5),
        sd: Math.hypot(normal(), normal(), normal(), normal()) / 2,
        count: 5,
        freedom: 4,
      }),
    ),
  );
  expect(runs.filter((pValues) => discoveryThreshold(pValues, 0.95) >= 0).length).toBeLessThanOrEqual(10);
  expect(runs.every((pValues) => pValues.some((p) => p < 0.05))).toBe(true);
});
