import { describe, expect, test } from "bun:test";
import { mean, median } from "simple-statistics";
import { seeded } from "../../test/runs.ts";
import { defaultApps } from "../plan/catalog.ts";
import { groupsInRound } from "../plan/groups.ts";
import { matrixLayout } from "../plan/matrix.ts";
import { parseApp, parseRuntimeChoice } from "../plan/setups.ts";
import { WORKLOADS } from "../plan/workloads.ts";
import { MatrixFit } from "./fit.ts";
import { spreadOf, withInterval } from "./statistics.ts";

const reading = (setup, heat, log, round = Number(heat[0])) => ({
  setup,
  workload: "json",
  heat,
  group: heat,
  round,
  log,
});

test("for two setups and one workload, it is the paired t interval", () => {
  const logs = [0.1, 0.16, 0.07, 0.12];
  const readings = logs.flatMap((log, round) => [
    reading("a", `${round}`, round),
    reading("b", `${round}`, round + log),
  ]);
  const found = new MatrixFit(readings).logRatio("json", "a", "b");
  for (const [name, value] of Object.entries(spreadOf(logs))) expect(found[name]).toBeCloseTo(value, 9);
});

test("setups that no chain of heats joins get no ratio, and do not move each other's figures", () => {
  const fit = new MatrixFit([
    reading("a", "0x", 1),
    reading("b", "0x", 2),
    reading("c", "0y", 7),
    reading("d", "0y", 9),
  ]);
  expect(fit.logRatio("json", "a", "c")).toBeUndefined();
  expect(fit.logRatio("json", "a", "missing")).toBeUndefined();
  expect(fit.logRatio("json", "c", "d")).toMatchObject({ mean: expect.closeTo(2), sd: null, count: 1 });
  expect([fit.drift("0x"), fit.drift("0y")]).toEqual([expect.closeTo(0), expect.closeTo(0)]);
});

describe("its intervals cover 95%", () => {
  /**
   * The machine's speed changes with each heat, and setups follow it unequally. Some setups and workloads are noisier
   * than others, a process is lucky or not in all its workloads, and a few windows meet a stall.
   */
  function simulate({ apps, runtimes, workloads, rounds, trials, luckiness = 0.6 }) {
    const { uniform, normal } = seeded(20261225);
    const layout = {
      ...matrixLayout({
        apps: apps.map((app) => [parseApp(app)]),
        runtimes: runtimes.map(parseRuntimeChoice),
        workloads: WORKLOADS.slice(0, workloads),
      }),
      regroup: true,
    };
    const groups = Array.from({ length: rounds }, (_, round) => groupsInRound(layout, round));
    return Array.from({ length: trials }, () => {
      const traits = new Map(
        layout.setups.map(({ id }) => [
          id,
          {
            level: normal(),
            follows: 1 + 0.15 * normal(),
            noise: 0.04 * Math.exp(0.35 * normal()),
            byWorkload: [0, 1, 2].map(() => Math.exp(0.2 * normal())),
          },
        ]),
      );
      const readings = groups.flatMap((inRound, round) =>
        inRound.flatMap((slots, group) => {
          const speeds = [0, 1, 2].map(() => 0.15 * normal());
          return slots.flatMap(({ setup, heats }) => {
            const { level, follows, noise, byWorkload } = traits.get(setup);
            const luck = luckiness * noise * normal();
            return heats.map((workload, heat) => {
              const stall = uniform() < 0.03 ? 0.3 * uniform() : 0;
              const log = level + follows * speeds[heat] + luck + noise * byWorkload[heat] * normal() - stall;
              return { setup, workload, round, group: `${round}/${group}`, heat: `${round}/${group}/${heat}`, log };
            });
          });
        }),
      );
      const fit = new MatrixFit(readings);
      return layout.pairs.map(({ baseline, candidate }) => {
        const [before, after] = [baseline, candidate].map(({ setup }) => traits.get(setup));
        const { low, high } = withInterval(fit.logRatio(candidate.workload, baseline.setup, candidate.setup), 0.95);
        const truth = after.level - before.level;
        return { covers: low <= truth && truth <= high, noise: Math.hypot(before.noise, after.noise) };
      });
    }).flat();
  }

  const six = ["node@18", "node@20", "node@22", "node@24", "node@26", "bun"];
  const two = ["express5", "hono"];
  test.each([
    ["the whole matrix", { apps: defaultApps(), runtimes: six, workloads: 3, rounds: 3, trials: 25 }],
    [
      "one where a process's luck outweighs all else",
      { apps: defaultApps(), runtimes: six, workloads: 3, rounds: 3, trials: 25, luckiness: 3 },
    ],
    ["one workload of it", { apps: defaultApps(), runtimes: six, workloads: 1, rounds: 3, trials: 50 }],
    ["two rounds of it", { apps: defaultApps(), runtimes: six, workloads: 3, rounds: 2, trials: 25 }],
    ["a single group", { apps: two, runtimes: six.slice(3), workloads: 2, rounds: 3, trials: 600 }],
    ["three setups", { apps: ["hono"], runtimes: six.slice(3), workloads: 3, rounds: 3, trials: 900 }],
  ])("in %s", (_, design) => {
    const found = simulate(design);
    const coverage = (some) => mean(some.map(({ covers }) => Number(covers)));
    const middle = median(found.map(({ noise }) => noise));

    expect(coverage(found)).toBeGreaterThan(0.941);
    expect(coverage(found)).toBeLessThan(0.985);
    expect(coverage(found.filter(({ noise }) => noise > middle))).toBeGreaterThan(0.93);
  });
});
