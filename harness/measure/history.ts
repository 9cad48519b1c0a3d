import { type CellKey, cellId, type Plan, type Schedule, setupOf } from "../plan/plan.ts";
import { type RecordOf, recordsOf, type StoredStep } from "../store/records.ts";
import { limitOf } from "./limit.ts";
import { sustainableRate } from "./traffic.ts";
import { rateOf } from "./window.ts";

/** What earlier steps decided. It is read from stored records alone, so a resumed run decides the same. */
export class History {
  private readonly out: { setup: string; workload: string | null }[];
  private readonly startupFailures: Set<string>;
  /** The setups that are known to ignore SIGTERM. */
  readonly stubborn: Set<string | undefined>;
  private readonly checks: Map<string, RecordOf<"check">>;
  private readonly pilots: RecordOf<"pilot">[];

  constructor(
    private readonly plan: Plan,
    steps: StoredStep[],
  ) {
    const failures = recordsOf(steps, "failure");
    const unsupported = recordsOf(steps, "unsupported").map(({ setup }) => ({ setup, workload: null }));
    this.out = [...unsupported, ...failures.filter((failure) => failure.phase !== "startup")];
    this.startupFailures = new Set(
      failures.filter((failure) => failure.phase === "startup").map((failure) => failure.setup),
    );
    const notices = recordsOf(steps, "notice").filter(({ code }) => code === "ignores-sigterm");
    this.stubborn = new Set(notices.map(({ setup }) => setup));
    this.checks = new Map(recordsOf(steps, "check").map((check) => [cellId(check), check]));
    this.pilots = recordsOf(steps, "pilot");
  }

  isLive({ setup, workload }: CellKey): boolean {
    return !this.out.some((out) => out.setup === setup && (out.workload ?? workload) === workload);
  }

  canRun(setup: string): boolean {
    return (
      this.plan.workloads.some(({ name }) => this.isLive({ setup, workload: name })) ||
      this.startupWorkload(setup) !== undefined
    );
  }

  /** A workload whose answer marks the setup as started, unless it cannot be timed. */
  startupWorkload(setup: string): string | undefined {
    if (this.startupFailures.has(setup)) return undefined;
    return this.plan.workloads.find(({ name }) => this.checks.has(cellId({ setup, workload: name })))?.name;
  }

  /** The same for every setup under a workload, or they would not be doing the same work. */
  sizing(workload: string): Pick<RecordOf<"check">, "connections" | "requestTimeoutMs"> {
    const checks = [...this.checks.values()].filter((check) => check.workload === workload);
    return {
      connections: Math.min(...checks.map((check) => check.connections)),
      requestTimeoutMs: Math.max(...checks.map((check) => check.requestTimeoutMs)),
    };
  }

  /** Timers and I/O complete while a server is paused, so one that waits cannot take turns. */
  waits(workload: string): boolean {
    return (
      this.plan.userApp !== undefined &&
      this.pilots.some((pilot) => pilot.workload === workload && limitOf(pilot.window.usage) === "waiting")
    );
  }

  schedule(workloads: string[]): Schedule {
    return workloads.some((workload) => this.waits(workload)) ? "solo" : this.plan.settings.schedule;
  }

  equalRate({ setup, workload }: CellKey): number {
    const { app } = setupOf(this.plan, setup);
    const peers = this.pilots.filter(
      (pilot) => pilot.workload === workload && setupOf(this.plan, pilot.setup).app === app,
    );
    return this.plan.settings.ratePerSecond ?? sustainableRate(peers.map((pilot) => rateOf(pilot.window)));
  }
}
