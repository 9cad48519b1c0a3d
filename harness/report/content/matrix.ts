import { max } from "simple-statistics";
import type { Cell, SoundCell } from "../../analyse/cells.ts";
import type { Comparison } from "../../analyse/comparisons.ts";
import { formatMib, formatMs, formatNumber, formatPercent, formatUs } from "../format.ts";
import type { Content, Entry, Table } from "../model.ts";
import { installChart, latencyChart, memoryChart, speedUpChart, startupChart, throughputChart } from "./charts.ts";
import { matrixFindings } from "./matrix-findings.ts";
import { RATIO_KEY, ratioEntry } from "./ratios.ts";
import type { View } from "./view.ts";

const BASELINE: Entry = { text: "baseline", tone: "absent" };
const BLANK: Entry = { text: "", tone: "absent" };

/** Apps down, runtimes across. A row with nothing in it is left out. */
function grid(view: View, title: string, note: string, entry: (setup: string) => Entry): Table {
  const rows = view.apps.map(
    (app) => [app, ...view.runtimes.map((runtime) => entry(`${app}:${runtime}`))] as [string, ...Entry[]],
  );
  return {
    title,
    note,
    head: ["App", ...view.runtimes],
    rows: rows.filter(([, ...entries]) => entries.some(({ text }) => text && text !== BASELINE.text)),
  };
}

function ratioGrid(view: View, kind: Comparison["kind"], workload: string | null, title: string, note: string): Table {
  const metric = workload === null ? "startup" : "throughput";
  const baselines = view.baselines(kind, workload);
  return grid(view, title, `${note} ${RATIO_KEY}`, (setup) => {
    const comparison = view.comparison(setup, workload, metric, kind);
    if (!comparison) return kind === "runtime" && baselines.has(setup) ? BASELINE : BLANK;
    const cpu = comparison.bound && view.comparison(setup, workload, "cpuPerRequest", kind);
    const entry = ratioEntry(comparison);
    return cpu ? { ...entry, detail: [entry.detail, `CPU ${ratioEntry(cpu).text}`].filter(Boolean).join("\n") } : entry;
  });
}

function workloadTables(view: View, workload: string): Table[] {
  const cellOf = (setup: string): Cell | undefined => view.cell({ setup, workload });
  const figure =
    (show: (cell: SoundCell) => Entry) =>
    (setup: string): Entry =>
      view.entry(cellOf(setup), show);
  return [
    grid(
      view,
      `${workload}: requests a second`,
      `The median of the rounds, and their range${view.summary.regroup ? ", at the machine's mean speed" : ""}. ≥ is a floor: the generator was the limit. Rates move with the machine; compare by the ratios.`,
      (setup) => view.rate(cellOf(setup)),
    ),
    grid(
      view,
      `${workload}: CPU per request`,
      "Below it, how busy the server's core and the generator were.",
      figure((cell) => ({
        text: formatUs(cell.cpuUsPerRequest),
        detail: `${formatPercent(cell.serverCpuShare)} / ${formatPercent(cell.generatorCpuShare)}`,
      })),
    ),
    grid(
      view,
      `${workload}: latency in ms`,
      "p50 / p99 when flat out, and the maximum, which includes opening the connections.",
      figure((cell) => ({
        text: `${formatNumber(cell.p50Ms)} / ${formatNumber(cell.p99Ms)}`,
        detail: `max ${formatNumber(cell.maxMs)}`,
      })),
    ),
    ratioGrid(
      view,
      "runtime",
      workload,
      `${workload}: speed-up by runtime`,
      "Throughput over the app's baseline runtime.",
    ),
    ratioGrid(
      view,
      "ceiling",
      workload,
      `${workload}: ratio to bare node:http`,
      "Throughput over node-http on the same runtime.",
    ),
    ratioGrid(
      view,
      "engine",
      workload,
      `${workload}: NestJS over its engine`,
      "Throughput over express5 or fastify on the same runtime.",
    ),
    ratioGrid(view, "version", workload, `${workload}: package versions`, "Throughput over the first version named."),
  ];
}

export function rankingTable({ summary }: View, nameOf: (setup: string) => string): Table {
  return {
    title: "Ranking",
    note: "Best first. = joins those that could not be told apart from the first of them.",
    head: ["Workload", "By", "Order"],
    rows: summary.rankings.map(({ workload, runtime, metric, tiers }) => [
      runtime ? `${workload} on ${runtime}` : workload,
      metric === "throughput" ? "throughput" : "CPU per request",
      tiers.map((tier) => tier.map(nameOf).join(" = ")).join(" > "),
    ]),
  };
}

function footprintTables(view: View): Table[] {
  const { summary } = view;
  const floor =
    summary.startupFloorMs === null
      ? ""
      : ` The method itself takes ${formatMs(summary.startupFloorMs)}, which is included.`;
  const hasLoad = view.workloads.length > 0;
  const memory = (setup: string): Entry => {
    const cells = view.workloads.map((workload) => view.cell({ setup, workload }));
    const sound = cells.filter((cell) => cell?.status === "ok");
    const started = view.startup(setup);
    const atStart = started?.status === "ok" ? formatNumber(started.rssPeakBytes / 2 ** 20) : "–";
    if (!hasLoad) return view.entry(started, () => atStart);
    const mib = (bytes: number[]): string => formatNumber(max(bytes) / 2 ** 20);
    return view.entry(
      sound[0] ?? cells[0],
      () =>
        `${atStart} / ${mib(sound.map((cell) => cell.rssIdleBytes))} / ${mib(sound.map((cell) => cell.rssPeakBytes))}`,
    );
  };
  return [
    grid(
      view,
      "Startup in ms",
      `From launch to the first correct response: the median, and the range.${floor}`,
      (setup) =>
        view.entry(view.startup(setup), (entry) => ({
          text: formatNumber(entry.medianMs) + view.marks(entry),
          detail: `${formatNumber(entry.minMs)}–${formatNumber(entry.maxMs)}`,
        })),
    ),
    ratioGrid(view, "runtime", null, "Startup time by runtime", "Over the app's baseline runtime; under 1× is faster."),
    grid(
      view,
      "Memory in MiB",
      hasLoad ? "Resident: the peak at startup / idle / the peak under load." : "Resident, at its peak during startup.",
      memory,
    ),
    {
      title: "Install size",
      head: ["App", "Size", "Packages"],
      rows: Object.entries(summary.apps).flatMap(([app, { installBytes, packageCount }]) =>
        installBytes === null ? [] : [[app, formatMib(installBytes), String(packageCount)]],
      ),
    },
  ];
}

/** The report of `all` and of `startup`. */
export function matrixContent(view: View): Content {
  const each = view.workloads;
  return {
    findings: matrixFindings(view),
    charts: [
      // Ratios first: only they have intervals and verdicts.
      ...each.map((workload) => speedUpChart(view, workload)),
      ...each.map((workload) => throughputChart(view, workload)),
      ...each.map((workload) => latencyChart(view, workload)),
      startupChart(view),
      ...each.slice(-1).map((workload) => memoryChart(view, workload)),
      installChart(view),
    ],
    tables: [
      ...each.flatMap((workload) => workloadTables(view, workload)),
      rankingTable(view, (setup) => view.setup(setup).app),
      ...footprintTables(view),
    ],
  };
}
