import { max, median } from "simple-statistics";
import { must } from "../plan/plan.ts";
import { type RecordOf, recordsOf } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";
import type { Cell } from "./cells.ts";
import { cpuUsOf, groupByCell, rpsOf } from "./samples.ts";

type Place = Pick<Cell, "setup" | "app" | "runtime" | "workload">;

export type EqualTraffic = Place & { ratePerSecond: number } & (
    | { status: "ok"; cpuUsPerRequest: number | null; p50Ms: number; p99Ms: number; maxMs: number }
    | { status: "not-sustained"; reason: string }
  );

export interface NewConnections extends Place {
  burst: number;
  p50Ms: number;
  /** The slowest of a burst, as the median over rounds. */
  slowestMs: number;
  maxMs: number;
}

/** Requests that are still queued at the deadline vanish without an error, so the count is what tells. */
export function wasSustained({ window, ratePerSecond }: RecordOf<"paced">): boolean {
  return window.responses + 1 >= 0.9 * ratePerSecond * (window.runningMs / 1000);
}

function placeOf({ setup, app, runtime, workload }: Cell): Place {
  return { setup, app, runtime, workload };
}

export function equalTraffic({ steps }: Run, cells: Cell[]): EqualTraffic[] {
  const paced = groupByCell(recordsOf(steps, "paced"));
  return cells.flatMap((cell): EqualTraffic[] => {
    const samples = paced(cell);
    if (cell.status !== "ok" || samples.length === 0) return [];
    const head = { ...placeOf(cell), ratePerSecond: must(samples[0], "sample").ratePerSecond };
    const missed = samples.find((sample) => !wasSustained(sample));
    if (missed) {
      const reason = `It served ${Math.round(rpsOf({ windows: [missed.window] }))} of ${head.ratePerSecond} req/s in round ${missed.round + 1}. Try a lower --rate.`;
      return [{ ...head, status: "not-sustained", reason }];
    }
    const latencies = samples.map(({ window }) => window.latency);
    return [
      {
        ...head,
        status: "ok",
        cpuUsPerRequest:
          cell.cpuUsPerRequest === null ? null : median(samples.map(({ window }) => cpuUsOf({ windows: [window] }))),
        p50Ms: median(latencies.map((latency) => latency.p50Ms)),
        p99Ms: median(latencies.map((latency) => latency.p99Ms)),
        maxMs: max(latencies.map((latency) => latency.maxMs)),
      },
    ];
  });
}

export function newConnections({ steps }: Run, cells: Cell[]): NewConnections[] {
  const connects = groupByCell(recordsOf(steps, "connect"));
  return cells.flatMap((cell) => {
    const [first, ...rest] = connects(cell);
    if (cell.status !== "ok" || !first) return [];
    const latencies = [first, ...rest].map(({ latency }) => latency);
    const slowest = latencies.map((latency) => latency.maxMs);
    return [
      {
        ...placeOf(cell),
        burst: first.burst,
        p50Ms: median(latencies.map((latency) => latency.p50Ms)),
        slowestMs: median(slowest),
        maxMs: max(slowest),
      },
    ];
  });
}
