import type { Cell } from "../../analyse/cells.ts";
import { formatMib, formatNumber, formatPercent, formatTime, formatUs } from "../format.ts";
import type { Chart, Content, Table } from "../model.ts";
import { latencyChart, RATIO_READING, throughputChart } from "./charts.ts";
import { rankingTable } from "./matrix.ts";
import { comparisonPhrase, METRIC_NAMES, RATIO_HEAD, ratioCells, ratioPoint } from "./ratios.ts";
import type { View } from "./view.ts";

const METRICS = ["throughput", "cpuPerRequest"] as const;

export function flatOutTable(view: View): Table {
  const figures = (cell: Cell): Table["rows"][number] =>
    cell.status === "ok"
      ? [
          formatUs(cell.cpuUsPerRequest),
          [cell.p50Ms, cell.p99Ms, cell.maxMs].map(formatNumber).join(" / "),
          formatMib(cell.rssPeakBytes),
          cell.limitedBy,
        ]
      : ["", "", "", ""];
  return {
    title: "Flat out",
    note: "Medians of the rounds, with the range of the rate. ≥ is a floor: the generator was the limit.",
    head: ["Setup", "Workload", "Req/s", "CPU/request", "p50 / p99 / max ms", "Peak memory", "Limited by"],
    rows: view.summary.cells.map((cell) => [cell.setup, cell.workload, view.rate(cell), ...figures(cell)]),
  };
}

function candidatesOf({ summary }: View): Cell[] {
  return summary.cells.filter((cell) => cell.setup !== summary.cells[0]?.setup);
}

function calibrationContent({ summary }: View): Pick<Content, "findings" | "tables"> {
  return {
    findings: summary.calibration.flatMap(({ workload, spread, detectable }) => {
      const taken = detectable.find(({ rounds }) => rounds === summary.settings.maxRounds);
      const noise = `One round's ratio varies by ${formatPercent(spread, 1)}.`;
      return taken
        ? [
            `On ${workload}, this machine can detect a change of ${formatPercent(taken.change, 1)} in ${formatTime(taken.timeMs)} (${taken.rounds} rounds). ${noise}`,
          ]
        : [];
    }),
    tables: summary.calibration.map(({ workload, detectable }) => ({
      title: `Smallest detectable change: ${workload}`,
      note: `Found 9 times in 10. One under the margin of ${formatPercent(summary.settings.margin, 1)} is still called the same, unless you lower --margin.`,
      head: ["Rounds", "Time", "Change"],
      rows: detectable.map(({ rounds, timeMs, change }) => [
        String(rounds),
        formatTime(timeMs),
        formatPercent(change, 1),
      ]),
    })),
  };
}

/** The report of `compare` and of `calibrate`. */
export function compareContent(view: View): Content {
  const baseline = view.summary.cells[0]?.setup;
  const candidates = candidatesOf(view);
  const comparisonsOf = ({ setup, workload }: Cell) =>
    METRICS.flatMap((metric) => view.comparison(setup, workload, metric) ?? []);
  const findings = candidates.flatMap((cell) => {
    const phrases = comparisonsOf(cell).map(comparisonPhrase);
    return phrases.length > 0 ? [`${cell.setup} against ${baseline} on ${cell.workload}: ${phrases.join("; ")}.`] : [];
  });
  const ratios: Table = {
    title: `Against ${baseline}`,
    note: "Ratios are candidate over baseline.",
    head: ["Candidate", "Workload", "Metric", ...RATIO_HEAD],
    rows: candidates.flatMap((cell) =>
      comparisonsOf(cell).map((one) => [cell.setup, cell.workload, METRIC_NAMES[one.metric], ...ratioCells(one)]),
    ),
  };
  const chart: Chart = {
    name: "ratios",
    title: `Throughput against ${baseline}`,
    howToRead: `Right of 1× is faster. ${RATIO_READING}`,
    scale: "ratio",
    axis: "throughput ratio",
    groups: [...Map.groupBy(candidates, (cell) => cell.setup)].map(([title, cells]) => ({
      title,
      points: cells.flatMap((cell) =>
        ratioPoint(cell.workload, view.comparison(title, cell.workload, "throughput"), cell),
      ),
    })),
  };
  const calibration = calibrationContent(view);
  return {
    findings: [...calibration.findings, ...findings],
    charts: [
      chart,
      ...view.workloads.flatMap((workload) => [throughputChart(view, workload), latencyChart(view, workload)]),
    ],
    tables: [...calibration.tables, ratios, flatOutTable(view), rankingTable(view, (setup) => setup)],
  };
}
