import { stringify } from "csv-stringify/sync";
import type { Summary } from "../../analyse/summary.ts";

const COLUMNS = [
  ...[
    "app",
    "runtime",
    "runtimeVersion",
    "workload",
    "status",
    "reason",
    "generator",
    "schedule",
    "rounds",
    "connections",
  ],
  ...[
    "rps",
    "rpsMin",
    "rpsMax",
    "limitedBy",
    "cpuUsPerRequest",
    "serverCpuShare",
    "generatorCpuShare",
    "p50Ms",
    "p99Ms",
    "maxMs",
  ],
  ...[
    "rssIdleBytes",
    "rssPeakBytes",
    "startupMedianMs",
    "startupRssPeakBytes",
    "installBytes",
    "packageCount",
    "warnings",
  ],
];

/** A row for each cell, or in a run without load, for each startup. */
export function renderCsv({ cells, startup, apps, settings }: Summary): string {
  const started = new Map(startup.flatMap((entry) => (entry.status === "ok" ? [[entry.setup, entry] as const] : [])));
  const subjects =
    cells.length > 0 ? cells : startup.map((entry) => ({ ...entry, maxMs: undefined, rssPeakBytes: undefined }));
  const rows = subjects.map((subject) => ({
    ...subject,
    generator: cells.length > 0 ? settings.generator : undefined,
    startupMedianMs: started.get(subject.setup)?.medianMs,
    startupRssPeakBytes: started.get(subject.setup)?.rssPeakBytes,
    installBytes: apps[subject.app]?.installBytes,
    packageCount: apps[subject.app]?.packageCount,
    warnings: subject.warnings.map(({ code }) => code).join(" "),
  }));
  return stringify(rows, {
    header: true,
    columns: COLUMNS,
    escape_formulas: true,
    cast: { number: (value) => String(Number(value.toFixed(3))) },
  });
}
