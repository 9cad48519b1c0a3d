import { median, sum } from "simple-statistics";
import { type CellKey, cellId } from "../plan/plan.ts";
import { type RecordOf, recordsOf, type Usage, type Window } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";
import { MatrixFit } from "./fit.ts";
import { type Spread, spreadOf } from "./statistics.ts";

export type LoadSample = RecordOf<"load">;
export type Figure = (sample: LoadSample) => number;

export function groupByCell<T extends CellKey>(records: T[]): (key: CellKey) => T[] {
  const groups = Map.groupBy(records, cellId);
  return (key) => groups.get(cellId(key)) ?? [];
}

export function total(windows: Window[], field: "responses" | "runningMs" | "cpuMs"): number {
  return sum(windows.map((window) => window[field]));
}

export function rpsOf({ windows }: Pick<LoadSample, "windows">): number {
  return (total(windows, "responses") / total(windows, "runningMs")) * 1000;
}

export function cpuUsOf({ windows }: Pick<LoadSample, "windows">): number {
  return (total(windows, "cpuMs") / total(windows, "responses")) * 1000;
}

export function medianUsage(windows: Window[]): Usage {
  const of = (field: keyof Usage): number | null => {
    const values = windows.flatMap(({ usage }) => usage[field] ?? []);
    return values.length > 0 ? median(values) : null;
  };
  return {
    server: of("server") ?? 0,
    generator: of("generator") ?? 0,
    serverCoreIdle: of("serverCoreIdle"),
    generatorCoreIdle: of("generatorCoreIdle"),
    otherLoad: of("otherLoad"),
  };
}

/** The flat-out samples of a run, and how any two cells' samples pair up. */
export class Samples {
  readonly of: (key: CellKey) => LoadSample[];
  private readonly heats: Map<string | null, LoadSample[]>;
  private readonly fits: Map<Figure, MatrixFit> | null;

  constructor({ plan, steps }: Run) {
    const all = recordsOf(steps, "load");
    this.of = groupByCell(all);
    this.heats = Map.groupBy(all, (sample) => sample.heat);
    this.fits = plan.regroup ? new Map() : null;
  }

  /** Only a run that regroups has one. */
  private fit(value: Figure): MatrixFit | undefined {
    if (this.fits && !this.fits.has(value)) {
      const readings = [...this.heats.values()].flat().flatMap((sample) => {
        const { setup, workload, round, heat } = sample;
        const log = Math.log(value(sample));
        if (heat === null || !Number.isFinite(log)) return [];
        return [{ setup, workload, round, heat, group: heat.slice(0, heat.lastIndexOf("/")), log }];
      });
      this.fits.set(value, new MatrixFit(readings));
    }
    return this.fits?.get(value);
  }

  /** A sample's figure at the run's mean speed of the machine, where a fit tells that, and else as measured. */
  steadied(sample: LoadSample, value: Figure): number {
    return value(sample) / Math.exp(this.fit(value)?.drift(sample.heat ?? "") ?? 0);
  }

  private rivals({ heat }: LoadSample): LoadSample[] {
    return heat === null ? [] : (this.heats.get(heat) ?? []);
  }

  /** Directly if they took turns together, else through a cell that took turns with each, else as solo samples. */
  private logRatioInRound(baselines: LoadSample[], candidates: LoadSample[], value: Figure): number | undefined {
    const log = (baseline: LoadSample, candidate: LoadSample): number => Math.log(value(candidate) / value(baseline));
    const couples = baselines.flatMap((baseline) => candidates.map((candidate) => [baseline, candidate] as const));
    const direct = couples.find(([baseline, candidate]) => baseline.heat === candidate.heat);
    if (direct) return log(...direct);
    for (const [baseline, candidate] of couples) {
      for (const here of this.rivals(baseline)) {
        const there = this.rivals(candidate).find((rival) => cellId(rival) === cellId(here));
        if (there) return log(baseline, here) + log(there, candidate);
      }
    }
    return undefined;
  }

  /** The log of candidate over baseline, by round. */
  logRatios(baseline: CellKey, candidate: CellKey, value: Figure): Map<number, number> {
    const candidates = Map.groupBy(this.of(candidate), (sample) => sample.round);
    const ratios = new Map<number, number>();
    for (const [round, baselines] of Map.groupBy(this.of(baseline), (sample) => sample.round)) {
      const ratio = this.logRatioInRound(baselines, candidates.get(round) ?? [], value);
      if (ratio !== undefined && Number.isFinite(ratio)) ratios.set(round, ratio);
    }
    return ratios;
  }

  /** The log of candidate over baseline, over all rounds. */
  logRatio(baseline: CellKey, candidate: CellKey, value: Figure): Spread | undefined {
    const fit = this.fit(value);
    return fit
      ? fit.logRatio(candidate.workload, baseline.setup, candidate.setup)
      : spreadOf([...this.logRatios(baseline, candidate, value).values()]);
  }
}
