import type { Summary } from "../../analyse/summary.ts";
import { MAX_GROUP } from "../../plan/groups.ts";
import type { Machine } from "../../store/environment.ts";
import { shellWords } from "../../tools/hyperfine.ts";
import { counted, formatNumber, formatPercent, formatTime, formatUs } from "../format.ts";
import type { Report, Table } from "../model.ts";
import type { View } from "./view.ts";

export function machineText({ cpu, logicalCores, memoryBytes, system, arch, cores }: Machine): string {
  const pinning =
    cores.separation === "unpinned"
      ? "not pinned"
      : `server on CPU ${cores.server}, generator on CPU ${cores.generator}`;
  return `${cpu}, ${counted(logicalCores, "core")}, ${Math.round(memoryBytes / 2 ** 30)} GiB, ${system} ${arch}; ${pinning}`;
}

function settingsText({ settings, cells }: Summary): string {
  const sound = cells.filter((cell) => cell.status === "ok");
  const distinct = (values: (string | number)[], planned: string | number): string =>
    [...new Set(values)].join(" or ") || String(planned);
  const seconds = (ms: number): string => `${formatNumber(ms / 1000)} s`;
  return [
    `schedule ${distinct(
      sound.map((cell) => cell.schedule),
      settings.schedule,
    )}`,
    `${distinct(
      sound.map((cell) => cell.rounds),
      0,
    )} rounds`.replace(/^1 rounds/, "1 round"),
    `warm-up ${settings.warmupMs === null ? "until settled" : seconds(settings.warmupMs)}`,
    `${settings.durationFixed ? "" : "at least "}${seconds(settings.durationMs)} measured a round`,
    `${distinct(
      sound.map((cell) => cell.connections),
      settings.connections,
    )} connections`,
    ...(settings.pipelining > 1 ? [`pipelining ${settings.pipelining}`] : []),
    `margin ${formatPercent(settings.margin, 1)}`,
  ].join(", ");
}

export function about({ summary, apps }: View): Report["about"] {
  const outcomes = [...summary.cells, ...summary.startup];
  const onBun = new Set(
    outcomes
      .filter(({ runtime }) => summary.runtimes[runtime.split(" -")[0] ?? ""]?.kind === "bun")
      .map(({ app }) => app),
  );
  const servers = Map.groupBy(
    apps.filter((app) => onBun.has(app) && summary.apps[app]?.onBun),
    (app) => summary.apps[app]?.onBun,
  );
  const packages = new Set(
    Object.values(summary.apps).flatMap((app) =>
      Object.entries(app.packages).map(([name, version]) => `${name} ${version}`),
    ),
  );
  const machines: Report["about"] = summary.parts?.map((part) => [
    `Machine for ${part.apps.join(", ")}`,
    `${machineText(part.machine)}; ${part.startedAt}`,
  ]) ?? [["Machine", machineText(summary.machine)]];
  const rows: Report["about"] = [
    [
      "Run",
      `${summary.startedAt.slice(0, 16).replace("T", " ")} UTC, ${formatTime(summary.measuredMs)}, runtime-harness ${summary.harness}`,
    ],
    ...machines,
    [
      "Runtimes",
      Object.entries(summary.runtimes)
        .map(([name, { version, origin, foundIn }]) => `${name} = ${version} (${origin} build, ${foundIn})`)
        .join(", "),
    ],
    [
      "Tools",
      Object.entries(summary.tools)
        .map(([name, version]) => `${name} ${version}`)
        .join(", "),
    ],
    ["Packages", [...packages].join(", ")],
    [
      "On Bun",
      [...servers]
        .map(
          ([server, some]) =>
            `${server === "Bun.serve" ? "on Bun.serve" : "through Bun's node:http"}: ${some.join(", ")}`,
        )
        .join("; "),
    ],
    [
      "Workloads",
      summary.workloads
        .filter(({ readPath, name, description }) => !readPath && name !== description)
        .map(({ name, description }) => `${name} = ${description}`)
        .join("; "),
    ],
    ["Settings", summary.cells.length > 0 ? settingsText(summary) : ""],
  ];
  return rows.filter(([, value]) => value);
}

export function method({ cells, startup, settings, regroup }: Summary): string[] {
  const schedules = new Set(cells.flatMap((cell) => (cell.status === "ok" ? [cell.schedule] : [])));
  const paragraphs: [boolean, string][] = [
    [
      schedules.has("turns"),
      "In each round, fresh servers are warmed up and then given the same core in turns of 20 ms, each with its own generator, so that the machine's drift falls on all alike. Latency comes from a separate window in which each runs alone. Where more than two take turns, built-in apps on Node get --no-memory-reducer, since V8 would take their pauses for idleness.",
    ],
    [
      regroup === true,
      `Up to ${MAX_GROUP} servers take turns together, in groups that change with each round. One least-squares fit over the rounds tells each server's speed from the machine's. Ratios come from that fit, and rates and CPU per request are given at the machine's mean speed during the run. A setup's noise is estimated from all its workloads.`,
    ],
    [
      schedules.has("solo"),
      "Solo cells are measured one after the other, each from a fresh process. The machine's drift is then part of every ratio, which widens its interval.",
    ],
    [
      cells.length > 0,
      "A window counts only if every response had the expected status and the bytes add up. Any other window fails its cell, and no round is dropped.",
    ],
    [
      startup.length > 0,
      "Startup is timed by hyperfine, from launch to the first correct response, in rounds whose order changes.",
    ],
    [
      true,
      `A ratio is a geometric mean over the rounds, with a 95% interval. It is "same" when the whole interval is within ${formatPercent(settings.margin, 1)} of 1, "faster" or "slower" when the interval excludes 1 and the ratio is beyond that margin, and otherwise "unsure".`,
    ],
  ];
  return paragraphs.filter(([applies]) => applies).map(([, text]) => text);
}

export function roundsTable({ cells }: Summary): Table {
  const sound = cells.filter((cell) => cell.status === "ok");
  const rounds = [...new Set(sound.flatMap((cell) => cell.byRound.map(({ round }) => round)))].sort((a, b) => a - b);
  return {
    title: "Each round",
    note: "As measured: requests a second, then CPU per request and, where it was taken, p99. A server that links groups is measured in each of them.",
    head: ["Setup", "Workload", ...rounds.map((round) => `Round ${round}`)],
    rows: sound.map((cell) => {
      const byRound = Map.groupBy(cell.byRound, (sample) => sample.round);
      const entries = rounds.map((round) => {
        const samples = byRound.get(round) ?? [];
        const detail = samples
          .map(
            ({ cpuUsPerRequest, p99Ms }) =>
              formatUs(cpuUsPerRequest) + (p99Ms === null ? "" : `, ${formatNumber(p99Ms)} ms`),
          )
          .join("\n");
        return { text: samples.map(({ rps }) => Math.round(rps)).join(" "), detail };
      });
      return [cell.setup, cell.workload, ...entries];
    }),
  };
}

export function commandLine({ argv }: Summary): string {
  return ["runtime-harness", ...argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellWords([word])))].join(
    " ",
  );
}
