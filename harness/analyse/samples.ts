import { median, sum } from "simple-statistics";
import { type CellKey, cellId } from "../plan/plan.ts";
import { type RecordOf, recordsOf, type Usage, type Window } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";

export type LoadSample = RecordOf<"load">;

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

  constructor({ steps }: Run) {
    const all = recordsOf(steps, "load");
    this.of = groupByCell(all);
    this.heats = Map.groupBy(all, (sample) => sample.heat);
  }

  private rivals({ heat }: LoadSample): LoadSample[] {
    return heat === null ? [] : (this.heats.get(heat) ?? []);
  }

  /** Directly if they took turns together, else through a cell that took turns with each, else as solo samples. */
  private logRatioInRound(
    baselines: LoadSample[],
    candidates: LoadSample[],
    value: (sample: LoadSample) => number,
  ): number | undefined {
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
  logRatios(baseline: CellKey, candidate: CellKey, value: (sample: LoadSample) => number): Map<number, number> {
    const candidates = Map.groupBy(this.of(candidate), (sample) => sample.round);
    const ratios = new Map<number, number>();
    for (const [round, baselines] of Map.groupBy(this.of(baseline), (sample) => sample.round)) {
      const ratio = this.logRatioInRound(baselines, candidates.get(round) ?? [], value);
      if (ratio !== undefined && Number.isFinite(ratio)) ratios.set(round, ratio);
    }
    return ratios;
  }
}
