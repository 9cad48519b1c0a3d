import { sum } from "simple-statistics";
import { Failure } from "../errors.ts";
import { Server } from "../launch/server.ts";
import { forLongPauses } from "../launch/target.ts";
import { must, type Slot, workloadsOf } from "../plan/plan.ts";
import type { Env } from "../platform/children.ts";
import type { RunRecord } from "../store/records.ts";
import type { Bench } from "./bench.ts";
import { checkServer } from "./expectation.ts";
import type { History } from "./history.ts";
import { isCrowd } from "./turns.ts";
import { untilIdle } from "./usage.ts";
import { Warmup } from "./warmup.ts";
import { accept, type LiveCell, rateOf, startLoad } from "./window.ts";

/** Mixed with small requests, larger ones would leave those too few to get compiled. */
const SMALL_BODY_BYTES = 4096;

/** Requests without a body share most of their code. Reading a body is code of its own, and needs more of a warm-up. */
function warmupWeight({ workload }: LiveCell): number {
  return workload.main.request.body ? 3 : 1;
}

/** One fresh process in a round, with its cells. It is paused whenever it is not being worked on. */
export class Runner {
  readonly cells = new Map<string, LiveCell>();
  /** The latest rate of each cell, which sizes its windows. */
  readonly rates = new Map<string, number>();
  readonly warmup: Warmup;
  idleBytes = 0;
  private server: Server | null = null;
  private readonly names: string[];
  /** The first check of each workload that is still to come. */
  private readonly checks = new Map<string, () => Promise<unknown>>();

  constructor(
    private readonly bench: Bench,
    readonly slot: Slot,
    /** Failures and notices are added here. */
    private readonly records: RunRecord[],
  ) {
    this.names = workloadsOf(slot);
    const { bootMs } = must(bench.generator, "generator");
    this.warmup = new Warmup(bench.plan.settings.warmupMs, this.warmedNames().length, bootMs);
  }

  private warmedNames(): string[] {
    const small = this.names.filter(
      (name) => (this.bench.workloads.get(name)?.main.request.body?.length ?? 0) <= SMALL_BODY_BYTES,
    );
    return small.length > 0 ? small : this.names.slice(0, 1);
  }

  private async fail(names: string[], error: unknown): Promise<void> {
    if (!(error instanceof Failure)) throw error;
    const { code, message } = this.server ? await this.server.explain(error) : error;
    for (const workload of names) {
      this.cells.delete(workload);
      this.records.push({ type: "failure", setup: this.slot.setup, workload, phase: "load", code, reason: message });
    }
  }

  async start(history: History, pausesLong: boolean, extraEnv: Env = {}): Promise<void> {
    const { targets, cores, plan } = this.bench;
    const workloads = this.names.map((name) => must(this.bench.workloads.get(name), `workload ${name}`));
    const { main, env } = must(workloads[0], "workload");
    const target = must(targets.get(this.slot.setup), "target");
    let server: Server;
    try {
      server = await Server.start(
        pausesLong ? forLongPauses(target) : target,
        cores.server,
        main.request,
        { ...env, ...extraEnv },
        plan.settings,
      );
    } catch (error) {
      return this.fail(this.names, error);
    }
    this.server = server;
    await untilIdle(() => server.cpuMs(), 200);
    this.idleBytes = server.memory().rssBytes;
    for (const workload of workloads) {
      const { connections, requestTimeoutMs } = history.sizing(workload.name);
      this.checks.set(workload.name, () =>
        checkServer(server, workload, requestTimeoutMs).then(
          (expected) => this.cells.set(workload.name, { server, workload, expected, connections, requestTimeoutMs }),
          (error) => this.fail([workload.name], error),
        ),
      );
    }
    await this.check(this.warmedNames());
  }

  /**
   * Checks the answers to those workloads that have not been tried, which makes them cells. A large body waits for its
   * heat: it can set off full garbage collections, and a Node that has those while young and idle stays 25% slower.
   */
  async check(names: string[]): Promise<void> {
    this.server?.resume();
    for (const name of names) {
      await this.checks.get(name)?.();
      this.checks.delete(name);
    }
    this.server?.pause();
  }

  /** Runs `work` on a cell with the server running. A failure ends the cell, and gives undefined. */
  async with<T>(workload: string, work: (cell: LiveCell) => Promise<T>): Promise<T | undefined> {
    const cell = this.cells.get(workload);
    if (!cell) return undefined;
    cell.server.resume();
    try {
      return await work(cell);
    } catch (error) {
      await this.fail([workload], error);
      return undefined;
    } finally {
      cell.server.pause();
    }
  }

  /** Loads some cells at once, sharing the connections, and returns their joint rate. */
  async exercise(names: string[], durationMs: number): Promise<number> {
    const cells = names.flatMap((name) => this.cells.get(name) ?? []);
    this.server?.resume();
    const loads = cells.map((cell) => ({
      name: cell.workload.name,
      load: startLoad(this.bench, cell, {
        until: { durationMs },
        connections: Math.ceil((cell.connections * warmupWeight(cell)) / sum(cells.map(warmupWeight))),
      }),
    }));
    await Promise.allSettled(loads.map(({ load }) => load.report));
    const rates: number[] = [];
    for (const { name, load } of loads) {
      await this.with(name, async (cell) => {
        const report = await load.report;
        rates.push(rateOf({ responses: await accept(cell, report), runningMs: report.elapsedMs }));
      });
    }
    for (const { name } of loads) this.rates.set(name, sum(rates));
    return sum(rates);
  }

  /** Does one slice of warm-up, if any is left. All workloads run together, so none undoes the compiled code of another. */
  async warmOnce(): Promise<boolean> {
    const sliceMs = this.cells.size > 0 ? this.warmup.nextSliceMs() : 0;
    if (sliceMs > 0) this.warmup.add(sliceMs, await this.exercise(this.warmedNames(), sliceMs));
    return sliceMs > 0;
  }

  async stop(): Promise<void> {
    this.records.push(...((await this.server?.stop()) ?? []));
  }
}

/** Starts and warms the runners, slice by slice in turn so that all are equally fresh, and always stops them. */
export async function withWarmRunners(
  runners: Runner[],
  history: History,
  work: () => Promise<void>,
  extraEnv?: Env,
): Promise<void> {
  try {
    for (const runner of runners) await runner.start(history, isCrowd(runners), extraEnv);
    for (let warming = true; warming; ) {
      warming = false;
      for (const runner of runners) warming = (await runner.warmOnce()) || warming;
    }
    await work();
  } finally {
    await Promise.all(runners.map((runner) => runner.stop()));
  }
}
