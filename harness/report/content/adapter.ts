import type { AdapterAnalysis, Cost, PartName } from "../../analyse/adapter.ts";
import { type CellKey, cellId } from "../../plan/plan.ts";
import { formatNumber, formatSize } from "../format.ts";
import type { Chart, Content, Entry, Point, Table } from "../model.ts";
import { adapterFindings, costInterval, couldBeZero, shareOf } from "./adapter-findings.ts";
import { RATIO_READING } from "./charts.ts";
import { RATIO_KEY, ratioEntry, ratioPoint } from "./ratios.ts";
import { pointOf, type View } from "./view.ts";

const PART_NAMES: Record<PartName, string> = {
  runtime: "By layer: runtime (node:http less Bun.serve)",
  adapter: "By layer: adapter (over node:http)",
  framework: "By layer: Hono (on Node less on Bun)",
  "same-code": "By swap: the same code on Bun",
  "native-server": "By swap: then Bun.serve for the adapter",
};

const SCALE_NOTE = "CPU µs a request at the run's typical machine speed, with 95% intervals.";

function costEntry(cost: Cost | undefined, share = ""): Entry {
  if (!cost) return { text: "" };
  const isUnsure = cost.low === null || couldBeZero(cost);
  return {
    text: `${formatNumber(cost.us)}${isUnsure ? " ?" : ""}${share && ` (${share})`}`,
    detail: costInterval(cost),
    tone: isUnsure ? "unsure" : "sound",
  };
}

export function adapterContent(view: View, analysis: AdapterAnalysis): Content {
  const { workloads, cells } = view.summary;
  const rungWorkloads = workloads.filter(({ readPath }) => !readPath).sort((a, b) => a.bodyBytes - b.bodyBytes);
  const titleOf = ({ kind, bodyBytes }: (typeof workloads)[number]): string =>
    kind === "post" ? `POST ${formatSize(bodyBytes)}` : "GET";
  const columns = rungWorkloads.map(titleOf);
  const setups = [...new Set(cells.map(({ setup }) => setup))];
  const costs = new Map(analysis.costs.map((cost) => [cellId(cost), cost]));
  const cost = (key: CellKey): Entry => view.entry(view.cell(key), () => costEntry(costs.get(cellId(key))));
  const across = (entry: (workload: string) => Entry): Entry[] => rungWorkloads.map(({ name }) => entry(name));
  const ratio = (key: CellKey, metric: "throughput" | "cpuPerRequest", kind: "rung" | "read-path"): Entry => {
    const comparison = view.comparison(key.setup, key.workload, metric, kind);
    return comparison ? ratioEntry(comparison) : { text: "" };
  };
  const pathCells = cells.flatMap((cell) => {
    const workload = workloads.find(({ name }) => name === cell.workload);
    return workload?.readPath ? [{ cell, path: workload.readPath, size: formatSize(workload.bodyBytes) }] : [];
  });
  const anchor = setups.find((setup) => view.setup(setup).app === "hono");

  const tables: Table[] = [
    {
      title: "The ladder: CPU per request",
      note: SCALE_NOTE,
      head: ["Rung", ...columns],
      rows: setups.map((setup) => [setup, ...across((workload) => cost({ setup, workload }))]),
    },
    {
      title: "What each step adds",
      note: `${SCALE_NOTE} ? could be zero.`,
      head: ["Step", ...columns],
      rows: [...Map.groupBy(analysis.steps, ({ from, to }) => `${from} → ${view.setup(to).app}`)].map(
        ([name, steps]) => [name, ...across((workload) => costEntry(steps.find((step) => step.workload === workload)))],
      ),
    },
    ...[...Map.groupBy(analysis.splits, ({ node, bun }) => `The gap between ${node} and ${bun}`)].map(
      ([title, splits]): Table => {
        const at = (workload: string) => splits.find((split) => split.workload === workload);
        const part = (name: string, workload: string): Entry => {
          const split = at(workload);
          const found = split && [...split.byLayer, ...split.bySwap].find((one) => one.part === name);
          return costEntry(found, split && found ? shareOf(found, split) : "");
        };
        return {
          title,
          note: `${SCALE_NOTE} The three layers add up to the gap, and so do the two swaps.`,
          head: ["Part", ...columns],
          rows: [
            ["The gap", ...across((workload) => costEntry(at(workload)?.gap))],
            ...Object.entries(PART_NAMES).map(([name, text]) => [text, ...across((workload) => part(name, workload))]),
          ],
        };
      },
    ),
    {
      title: "The cost of the body",
      note: `${SCALE_NOTE} A line is given only where it comes within 15% of every size.`,
      head: ["Rung", "Read by", `${workloads[0] ? titleOf(workloads[0]) : "POST"} less GET`, "Fixed", "A KiB"],
      rows: setups.flatMap((setup) => {
        const lines = analysis.lines.filter((line) => line.setup === setup);
        const overGet = costEntry(analysis.bodyCosts.find((one) => one.setup === setup));
        if (lines.length === 0) return [[setup, "json", overGet, "", ""]];
        return lines.map(({ readPath, fit }) => [
          setup,
          readPath,
          readPath === "json" ? overGet : "",
          fit ? costEntry(fit.fixed) : "no line fits",
          costEntry(fit?.perKiB),
        ]);
      }),
    },
    {
      title: "Ways of reading the body",
      note: `Ratios are over c.req.json() on the same setup. ${RATIO_KEY}`,
      head: ["Setup", "Path", "Body", "CPU µs", "CPU ratio", "Throughput ratio"],
      rows: pathCells.map(({ cell, path, size }) => [
        cell.setup,
        path,
        size,
        cost(cell),
        ratio(cell, "cpuPerRequest", "read-path"),
        ratio(cell, "throughput", "read-path"),
      ]),
    },
    {
      title: `Throughput over ${anchor}`,
      note: RATIO_KEY,
      head: ["Rung", ...columns],
      rows: setups
        .filter((setup) => setup !== anchor)
        .map((setup) => [setup, ...across((workload) => ratio({ setup, workload }, "throughput", "rung"))]),
    },
    {
      title: "Requests a second",
      note: "The median of the rounds, and their range. ≥ is a floor: the generator was the limit.",
      head: ["Rung", ...columns],
      rows: setups.map((setup) => [setup, ...across((workload) => view.rate(view.cell({ setup, workload })))]),
    },
  ];

  const costPoint = (label: string, key: CellKey): Point[] =>
    pointOf(label, view.cell(key), () => {
      const found = costs.get(cellId(key));
      return found
        ? { ...found, value: found.us, text: `${formatNumber(found.us)} µs` }
        : { text: "unknown", tone: "absent" };
    });
  const [first] = workloads;
  const charts: Chart[] = [
    {
      name: "adapter-steps",
      title: "CPU per request on each rung",
      howToRead:
        "Shorter is better, and the difference between two bars is what that step costs. The line on a bar is its 95% interval.",
      scale: "amount",
      axis: "µs a request",
      groups: rungWorkloads
        .filter((workload) => workload === first || workload.kind === "json")
        .reverse()
        .map((workload) => ({
          title: titleOf(workload),
          points: setups.flatMap((setup) => costPoint(setup, { setup, workload: workload.name })),
        })),
    },
    {
      name: "adapter-sizes",
      title: `CPU by body size, over ${anchor}`,
      howToRead: `Left of 1× is cheaper. ${RATIO_READING}`,
      scale: "ratio",
      axis: "CPU ratio",
      groups: setups
        .filter((setup) => setup !== anchor)
        .map((setup) => ({
          title: setup,
          points: rungWorkloads.flatMap((workload) =>
            ratioPoint(
              titleOf(workload),
              view.comparison(setup, workload.name, "cpuPerRequest", "rung"),
              view.cell({ setup, workload: workload.name }),
            ),
          ),
        })),
    },
    {
      name: "adapter-paths",
      title: "CPU by way of reading the body",
      howToRead: `Over c.req.json(): far right of 1× is off the fast path. ${RATIO_READING}`,
      scale: "ratio",
      axis: "CPU ratio",
      groups: [...Map.groupBy(pathCells, ({ cell, size }) => `${cell.setup}, ${size}`)].map(([title, some]) => ({
        title,
        points: some.flatMap(({ cell, path }) =>
          ratioPoint(path, view.comparison(cell.setup, cell.workload, "cpuPerRequest", "read-path"), cell),
        ),
      })),
    },
  ];
  return { findings: adapterFindings(view, analysis), charts, tables };
}
