import { median, sum } from "simple-statistics";
import { FORMAT, type Plan } from "../plan/plan.ts";
import type { Environment } from "../store/environment.ts";
import { recordsOf } from "../store/records.ts";
import { isComplete, type Run } from "../store/run-folder.ts";
import { type AdapterAnalysis, analyseAdapter } from "./adapter.ts";
import { type Calibration, calibrations } from "./calibration.ts";
import { type Cell, Outcomes, type Startup } from "./cells.ts";
import { type Comparison, compare, deciding, levelOf } from "./comparisons.ts";
import { type Profile, type ProfileDifference, profileDifferences, profiles } from "./profiles.ts";
import { type Ranking, rankings } from "./rankings.ts";
import { Samples } from "./samples.ts";
import { halfWidth, isPreciseEnough } from "./statistics.ts";
import { type EqualTraffic, equalTraffic, type NewConnections, newConnections } from "./traffic.ts";
import { type Compatibility, compatibility, type Gate, gateOf } from "./upgrade.ts";
import { runWarnings, type Warning } from "./warnings.ts";

/** summary.json. Every verdict is decided here, once; the reports only lay it out. */
export interface Summary
  extends Environment,
    Pick<Plan, "format" | "command" | "argv" | "settings" | "workloads" | "shard" | "regroup"> {
  complete: boolean;
  measuredMs: number;
  warnings: Warning[];
  cells: Cell[];
  startup: Startup[];
  startupFloorMs: number | null;
  comparisons: Comparison[];
  rankings: Ranking[];
  calibration: Calibration[];
  compatibility: Compatibility[];
  equalTraffic: EqualTraffic[];
  newConnections: NewConnections[];
  gate: Gate | null;
  adapter: AdapterAnalysis | null;
  profiles: Profile[];
  profileDifferences: ProfileDifference[];
  /** In a merged summary, where each part ran. */
  parts?: (Pick<Environment, "machine" | "startedAt"> & { apps: string[] })[];
}

export function summarise(run: Run): Summary {
  const { plan, environment, steps } = run;
  const samples = new Samples(run);
  const outcomes = new Outcomes(run, samples);
  const [cells, startup] = [outcomes.cells(), outcomes.startup()];
  const comparisons = compare(run, samples, outcomes, cells, startup);
  const compatible = compatibility(run, cells);
  const complete = isComplete(run);
  const [floor] = recordsOf(steps, "startup-floor");
  return {
    format: FORMAT,
    command: plan.command,
    argv: plan.argv,
    complete,
    ...environment,
    measuredMs: sum(steps.map((step) => step.tookMs)),
    settings: plan.settings,
    shard: plan.shard,
    regroup: plan.regroup,
    workloads: plan.workloads.map(({ bodyFile: _, ...workload }) => workload),
    warnings: runWarnings(run, complete),
    cells,
    startup,
    startupFloorMs: floor ? median(floor.timesMs) : null,
    comparisons,
    rankings: rankings(plan, samples, cells),
    calibration: calibrations(run, deciding(comparisons)),
    compatibility: compatible,
    equalTraffic: equalTraffic(run, cells),
    newConnections: newConnections(run, cells),
    gate: gateOf(plan, deciding(comparisons), compatible),
    adapter: analyseAdapter(run, samples, cells),
    profiles: profiles(run),
    profileDifferences: profileDifferences(run),
  };
}

/** The stopping rule: the width of every deciding interval, and never where it lies. */
export function isPrecise(run: Run): boolean {
  return deciding(summarise(run).comparisons).every(({ spread, rounds }) => {
    return spread !== null && isPreciseEnough(halfWidth(spread, rounds, levelOf(run.plan)), run.plan.settings.margin);
  });
}
