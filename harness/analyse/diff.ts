import { median } from "simple-statistics";
import { type CellKey, cellId, FORMAT } from "../plan/plan.ts";
import { type Change, environmentChanges } from "../store/environment.ts";
import { type Comparison, comparisonKey, soundCells } from "./comparisons.ts";
import {
  differenceOf,
  discoveryThreshold,
  nominalLevel,
  type Ratio,
  type Spread,
  toRatio,
  verdictOf,
} from "./statistics.ts";
import type { Summary } from "./summary.ts";

export interface RatioChange extends Ratio {
  before: Comparison;
  after: Comparison;
  verdict: "higher" | "lower" | "same" | "unsure";
  /** Whether either side's code, packages or runtime changed. If not, the cause lies in the machine or the settings. */
  versionsChanged: boolean;
}

type AnyChange = Omit<Change, "area"> & { area: Change["area"] | "setting" };

export interface Diff {
  format: typeof FORMAT;
  sameMachine: boolean;
  /** The new rate over the old, as the median of the cells in which no version changed. Null when there is none. */
  machineSpeed: number | null;
  /** False when the generators differ. */
  comparable: boolean;
  changes: AnyChange[];
  statuses: (CellKey & { before: string; after: string })[];
  ratios: RatioChange[];
}

/** These follow the machine or the size of the run, and change no figure. */
const INCIDENTAL = ["memoryLimitBytes", "budgetMs"];

export function settingChanges(before: Summary, after: Summary): AnyChange[] {
  const [old, current] = [before, after].map(
    ({ settings }) => new Map(Object.entries(settings).map(([name, value]) => [name, String(value ?? "default")])),
  );
  return [...(old ?? [])]
    .map(
      ([what, value]): AnyChange => ({ area: "setting", what, before: value, after: current?.get(what) ?? "default" }),
    )
    .filter((change) => change.before !== change.after && !INCIDENTAL.includes(change.what));
}

function setupsTouchedBy(changes: AnyChange[], { cells, startup }: Summary): Set<string> {
  const touched = [...cells, ...startup].filter(({ app, runtime }) =>
    changes.some(({ area, what }) =>
      area === "app" ? what === app : area === "runtime" && `${runtime} `.startsWith(`${what} `),
    ),
  );
  return new Set(touched.map(({ setup }) => setup));
}

function machineSpeed(old: Summary, current: Summary, touched: Set<string>): number | null {
  const earlier = soundCells(old.cells);
  const speeds = current.cells.flatMap((cell) => {
    const before = earlier(cell);
    return before && cell.status === "ok" && !touched.has(cell.setup) ? [cell.rps / before.rps] : [];
  });
  return speeds.length > 0 ? median(speeds) : null;
}

function ratioChanges(old: Summary, current: Summary, touched: Set<string>): RatioChange[] {
  const earlier = new Map(old.comparisons.map((one) => [comparisonKey(one), one]));
  const side = ({ ratio, spread, rounds, degreesOfFreedom }: Comparison): Spread => ({
    mean: Math.log(ratio),
    sd: spread,
    count: rounds,
    freedom: degreesOfFreedom,
  });
  // Either run may have stopped early.
  const level = nominalLevel(true);
  const tested = current.comparisons.flatMap((after) => {
    const before = earlier.get(comparisonKey(after));
    return before ? [{ before, after, test: differenceOf(side(before), side(after), level) }] : [];
  });
  const threshold = discoveryThreshold(
    tested.map(({ test }) => test.pValue),
    level,
  );
  return tested.map(({ before, after, test }) => {
    const ratio = toRatio(test);
    const plain = before.bound || after.bound ? "unsure" : verdictOf(ratio, current.settings.margin, true);
    const moved = test.pValue > threshold ? "unsure" : plain === "faster" ? "higher" : "lower";
    const versionsChanged = touched.has(after.baselineId) || touched.has(after.candidateId);
    return {
      before,
      after,
      ...ratio,
      verdict: plain === "same" || plain === "unsure" ? plain : moved,
      versionsChanged,
    };
  });
}

/** Only ratios taken within each run are compared. A rate would mostly show the machine and the day. */
export function diff(before: Summary, after: Summary): Diff {
  const changes = [...environmentChanges(before, after), ...settingChanges(before, after)];
  const touched = setupsTouchedBy(changes, after);
  const comparable = before.settings.generator === after.settings.generator;
  const [old, current] = [before, after].map(({ cells }) => new Map(cells.map((cell) => [cellId(cell), cell.status])));
  const keys = new Map(
    [...before.cells, ...after.cells].map(({ setup, workload }) => [cellId({ setup, workload }), { setup, workload }]),
  );
  return {
    format: FORMAT,
    sameMachine: !changes.some(({ area }) => area === "machine"),
    machineSpeed: comparable ? machineSpeed(before, after, touched) : null,
    comparable,
    changes,
    statuses: [...keys]
      .map(([id, key]) => ({ ...key, before: old?.get(id) ?? "absent", after: current?.get(id) ?? "absent" }))
      .filter((cell) => cell.before !== cell.after),
    ratios: comparable ? ratioChanges(before, after, touched) : [],
  };
}
