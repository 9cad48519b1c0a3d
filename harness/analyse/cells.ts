import { max, median, min } from "simple-statistics";
import { type Limit, limitOf } from "../measure/limit.ts";
import { type CellKey, must, plannedCells, type Schedule, type Setup, setupOf } from "../plan/plan.ts";
import { type RecordOf, recordsOf } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";
import { cpuUsOf, type LoadSample, medianUsage, rpsOf, type Samples } from "./samples.ts";
import { cellWarnings, isCpuMeasurable, noticeWarnings, type Warning } from "./warnings.ts";

interface Identity {
  /** The setup's id. */
  setup: string;
  app: string;
  runtime: string;
  runtimeVersion: string | null;
  warnings: Warning[];
}

/** No figures go with these, so that a failure can never be read as a number. */
export interface Unmeasured {
  status: "failed" | "unsupported";
  code: string;
  reason: string;
}

interface Figures {
  status: "ok";
  rounds: number;
  schedule: Schedule;
  connections: number;
  rps: number;
  rpsMin: number;
  rpsMax: number;
  cpuUsPerRequest: number | null;
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
  rssIdleBytes: number;
  rssPeakBytes: number;
  serverCpuShare: number;
  generatorCpuShare: number;
  limitedBy: Limit;
  byRound: { round: number; rps: number; cpuUsPerRequest: number | null; p99Ms: number | null }[];
}

export type Cell = Identity & { workload: string } & (Unmeasured | Figures);
export type SoundCell = Extract<Cell, { status: "ok" }>;

interface StartupFigures {
  status: "ok";
  runs: number;
  medianMs: number;
  minMs: number;
  maxMs: number;
  rssPeakBytes: number;
}

export type Startup = Identity & (Unmeasured | StartupFigures);

export const NOT_MEASURED = "not-measured";
const PENDING: Unmeasured = { status: "failed", code: NOT_MEASURED, reason: "The run ended before this was measured." };

function limitOfCell(samples: LoadSample[]): Limit {
  // Pauses hide waiting, so that shows only where the server ran alone.
  const alone = limitOf(medianUsage(samples.flatMap((sample) => sample.alone)));
  const measured = limitOf(medianUsage(samples.flatMap((sample) => sample.windows)));
  return alone === "generator" || measured === "generator" ? "generator" : alone;
}

function figures(run: Run, all: Samples, samples: LoadSample[]): Figures {
  const { schedule, connections } = must(samples[0], "sample");
  const hasCpu = isCpuMeasurable(run.environment.machine, samples);
  const rates = samples.map((sample) => all.steadied(sample, rpsOf));
  const latencies = samples.flatMap((sample) => sample.alone.map((window) => window.latency));
  const usage = medianUsage(samples.flatMap((sample) => sample.windows));
  return {
    status: "ok",
    rounds: new Set(samples.map((sample) => sample.round)).size,
    schedule,
    connections,
    rps: median(rates),
    rpsMin: min(rates),
    rpsMax: max(rates),
    cpuUsPerRequest: hasCpu ? median(samples.map((sample) => all.steadied(sample, cpuUsOf))) : null,
    p50Ms: median(latencies.map((latency) => latency.p50Ms)),
    p99Ms: median(latencies.map((latency) => latency.p99Ms)),
    maxMs: max(latencies.map((latency) => latency.maxMs)),
    rssIdleBytes: median(samples.map(({ rss }) => rss.idleBytes)),
    rssPeakBytes: median(samples.map(({ rss }) => rss.peakBytes)),
    serverCpuShare: usage.server,
    generatorCpuShare: usage.generator,
    limitedBy: hasCpu || run.environment.machine.cpuResolutionMs <= 10 ? limitOfCell(samples) : "server",
    byRound: samples.map((sample) => ({
      round: sample.round + 1,
      rps: rpsOf(sample),
      cpuUsPerRequest: hasCpu ? cpuUsOf(sample) : null,
      p99Ms: sample.alone.length > 0 ? median(sample.alone.map((window) => window.latency.p99Ms)) : null,
    })),
  };
}

function bySetup<T extends { setup?: string }>(records: T[]): (setup: string) => T[] {
  const groups = Map.groupBy(records, (record) => record.setup);
  return (setup) => groups.get(setup) ?? [];
}

/** Turns the records of a run into the state of each cell and each startup. */
export class Outcomes {
  private readonly failures: (setup: string) => RecordOf<"failure">[];
  private readonly unsupported: (setup: string) => RecordOf<"unsupported">[];
  private readonly notices: (setup: string) => RecordOf<"notice">[];
  readonly launches: (setup: string) => RecordOf<"startup">[];

  constructor(
    private readonly run: Run,
    private readonly samples: Samples,
  ) {
    this.failures = bySetup(recordsOf(run.steps, "failure"));
    this.unsupported = bySetup(recordsOf(run.steps, "unsupported"));
    this.notices = bySetup(recordsOf(run.steps, "notice"));
    this.launches = bySetup(recordsOf(run.steps, "startup"));
  }

  private identity({ id, app, runtime, runtimeSpec }: Setup, workload?: string): Identity {
    const notices = this.notices(id).filter((notice) => (notice.workload ?? workload) === workload);
    return {
      setup: id,
      app,
      runtime,
      runtimeVersion: this.run.environment.runtimes[runtimeSpec]?.version ?? null,
      warnings: noticeWarnings(notices),
    };
  }

  private unmeasured(setup: string, applies: (failure: RecordOf<"failure">) => boolean): Unmeasured | undefined {
    const [unsupported] = this.unsupported(setup);
    if (unsupported) return { status: "unsupported", code: "unsupported", reason: unsupported.reason };
    const failure = this.failures(setup).find(applies);
    return failure && { status: "failed", code: failure.code, reason: failure.reason };
  }

  /** One bad window fails a cell, however many good rounds it has. */
  private cell(key: CellKey): Cell {
    const { setup, workload } = key;
    const { warnings, ...identity } = this.identity(setupOf(this.run.plan, setup), workload);
    const problem = this.unmeasured(
      setup,
      (failure) => failure.phase !== "startup" && (failure.workload ?? workload) === workload,
    );
    const samples = this.samples.of(key);
    if (problem || samples.length === 0) return { ...identity, workload, ...(problem ?? PENDING), warnings };
    const measured = figures(this.run, this.samples, samples);
    return {
      ...identity,
      workload,
      ...measured,
      warnings: [...cellWarnings(this.run, samples, measured.limitedBy), ...warnings],
    };
  }

  cells(): Cell[] {
    return plannedCells(this.run.plan).map((key) => this.cell(key));
  }

  startup(): Startup[] {
    if (this.run.plan.settings.startupRounds === 0) return [];
    return this.run.plan.setups.map((setup) => {
      const launches = this.launches(setup.id);
      const problem = this.unmeasured(
        setup.id,
        ({ phase }) => phase === "startup" || (launches.length === 0 && phase !== "load"),
      );
      if (problem || launches.length === 0) return { ...this.identity(setup), ...(problem ?? PENDING) };
      const times = launches.flatMap((launch) => launch.timesMs);
      const rssPeakBytes = median(launches.map((launch) => launch.rssPeakBytes));
      return {
        ...this.identity(setup),
        status: "ok",
        runs: times.length,
        medianMs: median(times),
        minMs: min(times),
        maxMs: max(times),
        rssPeakBytes,
      };
    });
  }
}
