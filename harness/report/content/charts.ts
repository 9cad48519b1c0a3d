import type { Cell } from "../../analyse/cells.ts";
import { formatMib, formatMs, formatNumber } from "../format.ts";
import type { Chart, Point } from "../model.ts";
import { ratioPoint } from "./ratios.ts";
import { pointOf, rateText, type View } from "./view.ts";

const MIB = 2 ** 20;

export const RATIO_READING =
  "The line through a dot is its 95% interval. A hollow dot is unsure, and a triangle is a bound set by the generator.";

function grouped<T extends { app: string }>(items: T[], points: (item: T) => Point[]): Chart["groups"] {
  return [...Map.groupBy(items, (item) => item.app)].map(([title, members]) => ({
    title,
    points: members.flatMap(points),
  }));
}

function labelOf({ setup, app }: Pick<Cell, "setup" | "app">): string {
  return setup.slice(app.length + 1);
}

/** Pairs that cannot run would only be rows of nothing. */
function shown<T extends { status: string }>(outcomes: T[]): T[] {
  return outcomes.filter(({ status }) => status !== "unsupported");
}

function cellsOf({ summary }: View, workload: string): Cell[] {
  return shown(summary.cells.filter((cell) => cell.workload === workload));
}

export function throughputChart(view: View, workload: string): Chart {
  return {
    name: `throughput-${workload}`,
    title: `Throughput: ${workload}`,
    howToRead:
      "Longer is better. A bar is the median of the rounds, and its line their range. A dashed bar is a floor: the generator was the limit. Rates move with the machine, so judge a difference by its ratio.",
    scale: "amount",
    axis: "requests a second",
    groups: grouped(cellsOf(view, workload), (cell) =>
      pointOf(labelOf(cell), cell, (sound) => ({
        value: sound.rps,
        low: sound.rpsMin,
        high: sound.rpsMax,
        text: rateText(sound),
        tone: sound.limitedBy === "generator" ? "floor" : "sound",
      })),
    ),
  };
}

export function speedUpChart(view: View, workload: string): Chart {
  const baselines = view.baselines("runtime", workload);
  const point = (cell: Cell): Point[] => {
    const comparison = view.comparison(cell.setup, workload, "throughput", "runtime");
    return baselines.has(cell.setup)
      ? [{ label: labelOf(cell), text: "baseline", tone: "absent" }]
      : ratioPoint(labelOf(cell), comparison, cell);
  };
  return {
    name: `speed-up-${workload}`,
    title: `Speed-up by runtime: ${workload}`,
    howToRead: `Throughput over the app's baseline runtime; right of 1× is faster. ${RATIO_READING}`,
    scale: "ratio",
    axis: "throughput ratio",
    groups: grouped(cellsOf(view, workload), point),
  };
}

export function latencyChart(view: View, workload: string): Chart {
  return {
    name: `latency-${workload}`,
    title: `Latency when flat out: ${workload}`,
    howToRead:
      "Shorter is better. A bar is p50, and its line runs on to p99. Flat out, most of this time is spent queueing.",
    scale: "amount",
    axis: "milliseconds",
    groups: grouped(cellsOf(view, workload), (cell) =>
      pointOf(labelOf(cell), cell, ({ p50Ms, p99Ms, limitedBy }) => ({
        value: p50Ms,
        low: p50Ms,
        high: p99Ms,
        text: `${formatNumber(p50Ms)} / ${formatNumber(p99Ms)}`,
        tone: limitedBy === "generator" ? "floor" : "sound",
      })),
    ),
  };
}

export function startupChart({ summary }: View): Chart {
  return {
    name: "startup",
    title: "Startup",
    howToRead:
      "Shorter is better: from launch to the first correct response. A bar is the median, and its line the range.",
    scale: "amount",
    axis: "milliseconds",
    groups: grouped(shown(summary.startup), (entry) =>
      pointOf(labelOf(entry), entry, ({ medianMs, minMs, maxMs }) => ({
        value: medianMs,
        low: minMs,
        high: maxMs,
        text: formatMs(medianMs),
      })),
    ),
  };
}

export function memoryChart(view: View, workload: string): Chart {
  return {
    name: "memory",
    title: `Memory: ${workload}`,
    howToRead:
      "Shorter is better. A bar is resident memory before any load, and its line runs on to the peak under load.",
    scale: "amount",
    axis: "MiB",
    groups: grouped(cellsOf(view, workload), (cell) =>
      pointOf(labelOf(cell), cell, ({ rssIdleBytes: idle, rssPeakBytes: peak }) => ({
        value: idle / MIB,
        low: idle / MIB,
        high: peak / MIB,
        text: `${formatNumber(idle / MIB)} / ${formatNumber(peak / MIB)}`,
      })),
    ),
  };
}

export function installChart({ summary }: View): Chart {
  const points = Object.entries(summary.apps).flatMap(([label, { installBytes }]): Point[] =>
    installBytes === null ? [] : [{ label, value: installBytes / MIB, text: formatMib(installBytes), tone: "sound" }],
  );
  return {
    name: "install-size",
    title: "Install size",
    howToRead: "Shorter is better: the files of a fresh production install.",
    scale: "amount",
    axis: "MiB",
    groups: [{ title: "", points }],
  };
}
