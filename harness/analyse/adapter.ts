import { geometricMean, median, sum } from "simple-statistics";
import { type CellKey, must, type PlannedWorkload, type Setup } from "../plan/plan.ts";
import type { Run } from "../store/run-folder.ts";
import type { Cell } from "./cells.ts";
import { levelOf, soundCells } from "./comparisons.ts";
import { cpuUsOf, type Samples } from "./samples.ts";
import { estimate, type Interval } from "./statistics.ts";

/** CPU microseconds a request. */
export interface Cost extends Interval {
  us: number;
}

export type PartName = "runtime" | "adapter" | "framework" | "same-code" | "native-server";

export interface Split {
  node: string;
  bun: string;
  workload: string;
  /** Hono on Node minus Hono on Bun. */
  gap: Cost;
  /** Each list adds up to the gap, or is empty if a rung failed. */
  byLayer: (Cost & { part: PartName })[];
  bySwap: (Cost & { part: PartName })[];
}

export interface AdapterAnalysis {
  costs: (CellKey & Cost)[];
  /** What each rung adds to the one below it. */
  steps: (Cost & { workload: string; from: string; to: string })[];
  splits: Split[];
  /** The first body's POST minus GET. */
  bodyCosts: (CellKey & Cost)[];
  /** Null where a line does not fit the sizes. */
  lines: { setup: string; readPath: string; fit: { fixed: Cost; perKiB: Cost } | null }[];
}

/** A cost by round. */
type Series = Map<number, number>;
type Term = [weight: number, series: Series | undefined];

/** A line fits if it comes this close to every size's cost. */
const FIT_TOLERANCE = 0.15;

const STEPS: [from: string, to: string][] = [
  ["node-http", "fetch-adapter"],
  ["fetch-adapter", "hono"],
  ["hono", "hono-adapter-v1"],
  ["bun-serve", "hono"],
  ["hono", "hono-adapter"],
];

/**
 * Each cell's cost by round at the run's typical machine speed. A round's speed is the geometric mean of all rungs on
 * the first body, and other heats come onto that scale through the anchor. Without this, the machine's drift between
 * rounds would swamp every interval.
 */
function scaledCosts({ plan }: Run, samples: Samples, cells: Cell[]): (key: CellKey) => Series | undefined {
  const sound = soundCells(cells);
  const first = must(plan.workloads[0], "body").name;
  const rungs = cells.filter((cell) => cell.workload === first && sound(cell)?.cpuUsPerRequest);
  const anchor = rungs.find((cell) => cell.app === "hono") ?? rungs[0];
  if (!anchor) return () => undefined;
  const overAnchor = (key: CellKey): Series => samples.logRatios(anchor, key, cpuUsOf);
  const typicalUs = geometricMean(rungs.map((rung) => median(samples.of(rung).map(cpuUsOf))));
  const ladder = rungs.map(overAnchor);
  return (key) => {
    if (!sound(key)?.cpuUsPerRequest) return undefined;
    const whole = [...overAnchor(key)].filter(([round]) => ladder.every((series) => series.has(round)));
    const levelIn = (round: number): number => sum(ladder.map((series) => series.get(round) ?? 0)) / ladder.length;
    return new Map(whole.map(([round, log]) => [round, typicalUs * Math.exp(log - levelIn(round))]));
  };
}

function weightedSum(terms: Term[], level: number): Cost | undefined {
  const rounds = [...(terms[0]?.[1]?.keys() ?? [])].filter((round) => terms.every(([, series]) => series?.has(round)));
  if (rounds.length === 0) return undefined;
  const { mean, low, high } = estimate(
    rounds.map((round) => sum(terms.map(([weight, series]) => weight * (series?.get(round) ?? 0)))),
    level,
  );
  return { us: mean, low, high };
}

/** Least squares on relative error, or the largest body alone would decide the line. Its coefficients are weighted sums. */
function fitLine(
  points: { kib: number; series: Series | undefined }[],
  level: number,
): AdapterAnalysis["lines"][number]["fit"] {
  const known = points.flatMap(({ kib, series }) => {
    const cost = weightedSum([[1, series]], level);
    return cost ? [{ kib, series, us: cost.us, weight: cost.us ** -2 }] : [];
  });
  if (known.length < 2) return null;
  const totalWeight = sum(known.map(({ weight }) => weight));
  const centre = sum(known.map(({ weight, kib }) => weight * kib)) / totalWeight;
  const scatter = sum(known.map(({ weight, kib }) => weight * (kib - centre) ** 2));
  const slopeTerms = known.map(({ weight, kib, series }): Term => [(weight * (kib - centre)) / scatter, series]);
  const fixedTerms = known.map(
    ({ weight, kib, series }): Term => [weight / totalWeight - (centre * weight * (kib - centre)) / scatter, series],
  );
  const [perKiB, fixed] = [weightedSum(slopeTerms, level), weightedSum(fixedTerms, level)];
  const fits =
    perKiB &&
    fixed &&
    fixed.us > 0 &&
    known.every(({ kib, us }) => Math.abs(fixed.us + perKiB.us * kib - us) <= FIT_TOLERANCE * us);
  return fits ? { fixed, perKiB } : null;
}

export function analyseAdapter(run: Run, samples: Samples, cells: Cell[]): AdapterAnalysis | null {
  const { plan, environment } = run;
  if (plan.command !== "adapter") return null;
  const level = levelOf(plan);
  const seriesOf = scaledCosts(run, samples, cells);
  const rungWorkloads = plan.workloads.filter((workload) => !workload.readPath).map(({ name }) => name);
  const beside = ({ runtime }: Setup, app: string): Setup | undefined =>
    plan.setups.find((setup) => setup.runtime === runtime && setup.app === app);
  const difference = (
    workload: string,
    plus: (Setup | undefined)[],
    minus: (Setup | undefined)[],
  ): Cost | undefined => {
    const terms = (weight: number, setups: (Setup | undefined)[]): Term[] =>
      setups.map((setup) => [weight, setup && seriesOf({ setup: setup.id, workload })]);
    return weightedSum([...terms(1, plus), ...terms(-1, minus)], level);
  };
  const withCost = <T extends object>(head: T, cost: Cost | undefined): (T & Cost)[] =>
    cost ? [{ ...head, ...cost }] : [];

  const split = (node: Setup, bun: Setup, workload: string): Split[] => {
    const [http, fetch, serve, sameCode] = [
      beside(node, "node-http"),
      beside(node, "fetch-adapter"),
      beside(bun, "bun-serve"),
      beside(bun, "hono-adapter"),
    ];
    const parts = (list: [PartName, (Setup | undefined)[], (Setup | undefined)[]][]): Split["byLayer"] => {
      const found = list.flatMap(([part, plus, minus]) => withCost({ part }, difference(workload, plus, minus)));
      return found.length === list.length ? found : [];
    };
    const gap = difference(workload, [node], [bun]);
    const byLayer = parts([
      ["runtime", [http], [serve]],
      ["adapter", [fetch], [http]],
      ["framework", [node, serve], [fetch, bun]],
    ]);
    const bySwap = parts([
      ["same-code", [node], [sameCode]],
      ["native-server", [sameCode], [bun]],
    ]);
    return gap ? [{ node: node.id, bun: bun.id, workload, gap, byLayer, bySwap }] : [];
  };
  const honosOn = (kind: string): Setup[] =>
    plan.setups.filter((setup) => setup.app === "hono" && environment.runtimes[setup.runtimeSpec]?.kind === kind);

  const firstBody = must(rungWorkloads[0], "body");
  const byPath = Map.groupBy(
    plan.workloads.filter(({ kind }) => kind === "post"),
    (workload) => workload.readPath ?? "json",
  );
  const measured = (setup: Setup, bodies: PlannedWorkload[]): PlannedWorkload[] =>
    bodies.filter(({ name, bodyFile }) => !bodyFile && seriesOf({ setup: setup.id, workload: name }));
  return {
    costs: cells.flatMap(({ setup, workload }) =>
      withCost({ setup, workload }, weightedSum([[1, seriesOf({ setup, workload })]], level)),
    ),
    steps: plan.setups.flatMap((to) =>
      STEPS.filter(([, app]) => app === to.app).flatMap(([app]) => {
        const from = beside(to, app);
        return from
          ? rungWorkloads.flatMap((workload) =>
              withCost({ workload, from: from.id, to: to.id }, difference(workload, [to], [from])),
            )
          : [];
      }),
    ),
    splits: honosOn("node").flatMap((node) =>
      honosOn("bun").flatMap((bun) => rungWorkloads.flatMap((workload) => split(node, bun, workload))),
    ),
    bodyCosts: plan.setups.flatMap(({ id: setup }) =>
      withCost(
        { setup, workload: firstBody },
        weightedSum(
          [
            [1, seriesOf({ setup, workload: firstBody })],
            [-1, seriesOf({ setup, workload: "json" })],
          ],
          level,
        ),
      ),
    ),
    lines: plan.setups.flatMap((setup) =>
      [...byPath].flatMap(([readPath, bodies]) => {
        const points = measured(setup, bodies).map(({ name, bodyBytes }) => ({
          kib: bodyBytes / 1024,
          series: seriesOf({ setup: setup.id, workload: name }),
        }));
        return points.length > 1 ? [{ setup: setup.id, readPath, fit: fitLine(points, level) }] : [];
      }),
    ),
  };
}
