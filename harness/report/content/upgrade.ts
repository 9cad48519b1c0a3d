import type { SoundCell } from "../../analyse/cells.ts";
import type { Metric } from "../../analyse/comparisons.ts";
import type { Compatibility } from "../../analyse/upgrade.ts";
import { cellId } from "../../plan/plan.ts";
import { formatList, formatMib, formatMs, formatNumber, formatUs } from "../format.ts";
import type { Chart, Content, Entry, Table } from "../model.ts";
import { latencyChart, memoryChart, RATIO_READING, speedUpChart, startupChart, throughputChart } from "./charts.ts";
import { METRIC_NAMES, RATIO_KEY, ratioEntry, ratioPoint } from "./ratios.ts";
import { upgradeFindings } from "./upgrade-findings.ts";
import type { View } from "./view.ts";

function worksTable(view: View): Table {
  const responses = ({ baseline, differences }: Compatibility): string => {
    if (!differences) return baseline ? "not compared" : "baseline";
    return (
      differences.map(({ workload, parts }) => `${workload} differs in ${formatList(parts)}`).join("; ") || "agree"
    );
  };
  const works = (one: Compatibility): Entry =>
    one.works === null
      ? { text: "not known", tone: "unsure" }
      : one.works
        ? { text: "yes" }
        : { text: "no", tone: "failed" };
  return {
    title: "Does it still work?",
    head: ["Setup", "Version", "Works", "Responses", "New warnings", "V8 heap limit"],
    rows: view.summary.compatibility.map((one) => [
      one.setup,
      view.setup(one.setup).runtimeVersion ?? "",
      works(one),
      responses(one),
      one.baseline ? one.newWarnings.join("; ") || "none" : "",
      one.heapLimitBytes ? formatMib(one.heapLimitBytes) : "",
    ]),
  };
}

/** One app under one request: measures down, versions across, each figure with its ratio to the first. */
function changesTable(view: View, app: string, workload: string): Table {
  const { equalTraffic, newConnections } = view.summary;
  const setups = view.runtimes.map((runtime) => `${app}:${runtime}`);
  const find = <T extends { setup: string; workload: string }>(list: T[], setup: string): T | undefined =>
    list.find((one) => cellId(one) === cellId({ setup, workload }));
  // Beside each figure, the ratios of a ladder would outgrow any terminal.
  const isStacked = setups.length > 2;
  const row = (name: string, metric: Metric | null, show: (setup: string) => Entry): Table["rows"] => {
    const ratios = setups.map((setup) => {
      const comparison = metric && view.comparison(setup, metric === "startup" ? null : workload, metric);
      return comparison ? ratioEntry(comparison) : "";
    });
    const figures = [name, ...setups.map(show)];
    if (!isStacked) return [[...figures, ...ratios.slice(1)]];
    return ratios.some(Boolean) ? [figures, ["… ratio", ...ratios]] : [figures];
  };
  const flat =
    (show: (cell: SoundCell) => string) =>
    (setup: string): Entry =>
      view.entry(view.cell({ setup, workload }), show);
  const paced =
    (field: "cpuUsPerRequest" | "p50Ms" | "p99Ms" | "maxMs") =>
    (setup: string): Entry => {
      const one = find(equalTraffic, setup);
      if (one?.status !== "ok") return one ? { text: "not sustained", tone: "failed" } : { text: "" };
      return { text: field === "cpuUsPerRequest" ? formatUs(one[field]) : formatMs(one[field]) };
    };
  const connecting = (setup: string): Entry => {
    const one = find(newConnections, setup);
    return one ? { text: formatMs(one.slowestMs), detail: `worst ${formatNumber(one.maxMs)}` } : { text: "" };
  };
  const pacedCells = setups.flatMap((setup) => find(equalTraffic, setup) ?? []);
  const rate = pacedCells[0] && `at ${formatNumber(pacedCells[0].ratePerSecond)} req/s`;
  const missed = pacedCells.flatMap((one) => (one.status === "ok" ? [] : [` ${one.setup}: ${one.reason}`]));
  return {
    title: `${app}, ${workload}`,
    note: `Figures are medians of the rounds, with the range of the rate. Ratios are over ${view.runtimes[0]}, paired by round; above 1× is better only for requests a second. ${RATIO_KEY}${missed.join("")}`,
    head: ["Measure", ...view.runtimes, ...(isStacked ? [] : ["ratio"])],
    rows: [
      row("Requests a second", "throughput", (setup) => view.rate(view.cell({ setup, workload }))),
      row(
        "CPU per request",
        "cpuPerRequest",
        flat((cell) => formatUs(cell.cpuUsPerRequest)),
      ),
      ...(rate
        ? [
            row(`CPU ${rate}`, "equalTrafficCpu", paced("cpuUsPerRequest")),
            row(`p50 ${rate}`, "equalTrafficP50", paced("p50Ms")),
            row(`p99 ${rate}`, "equalTrafficP99", paced("p99Ms")),
            row(`Maximum ${rate}`, null, paced("maxMs")),
            row(`Slowest of ${newConnections[0]?.burst} new connections`, "newConnection", connecting),
          ]
        : []),
      row("Startup", "startup", (setup) => view.entry(view.startup(setup), ({ medianMs }) => formatMs(medianMs))),
      row(
        "Memory, idle",
        "rssIdle",
        flat((cell) => formatMib(cell.rssIdleBytes)),
      ),
      row(
        "Memory, under load",
        "rssPeak",
        flat((cell) => formatMib(cell.rssPeakBytes)),
      ),
    ].flat(),
  };
}

function changesChart(view: View, app: string): Chart {
  const runtime = view.runtimes.at(-1);
  const setup = `${app}:${runtime}`;
  const points = (workload: string): Chart["groups"][number]["points"] => {
    const cell = view.cell({ setup, workload });
    const metrics = cell?.status === "ok" ? (Object.keys(METRIC_NAMES) as Metric[]) : (["throughput"] as const);
    return metrics.flatMap((metric) =>
      ratioPoint(METRIC_NAMES[metric], view.comparison(setup, metric === "startup" ? null : workload, metric), cell),
    );
  };
  return {
    name: `changes-${app}`,
    title: `${app}: ${view.runtimes[0]} to ${runtime}`,
    howToRead: `Right of 1× is better for throughput, and worse for all the rest. ${RATIO_READING}`,
    scale: "ratio",
    axis: "new over old",
    groups: view.workloads.map((workload) => ({ title: workload, points: points(workload) })),
  };
}

export function upgradeContent(view: View): Content {
  const isLadder = view.runtimes.length > 2 || view.apps.length > 1;
  return {
    findings: upgradeFindings(view),
    charts: [
      ...(isLadder ? view.workloads.map((workload) => speedUpChart(view, workload)) : []),
      ...view.apps.map((app) => changesChart(view, app)),
      ...view.workloads.flatMap((workload) => [throughputChart(view, workload), latencyChart(view, workload)]),
      startupChart(view),
      ...view.workloads.slice(-1).map((workload) => memoryChart(view, workload)),
    ],
    tables: [
      worksTable(view),
      ...view.apps.flatMap((app) => view.workloads.map((workload) => changesTable(view, app, workload))),
    ],
  };
}
