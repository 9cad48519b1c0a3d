import { NOT_MEASURED } from "../../analyse/cells.ts";
import type { Summary } from "../../analyse/summary.ts";
import { counted } from "../format.ts";
import type { Content, Report } from "../model.ts";
import { about, commandLine, method, roundsTable } from "./about.ts";
import { adapterContent } from "./adapter.ts";
import { compareContent } from "./compare.ts";
import { matrixContent } from "./matrix.ts";
import { profileTables } from "./profiles.ts";
import { upgradeContent } from "./upgrade.ts";
import { View } from "./view.ts";

const TITLES: Record<Summary["command"], string> = {
  all: "Frameworks by runtime",
  startup: "Startup by runtime",
  compare: "Comparison",
  calibrate: "What this machine can detect",
  upgrade: "What the upgrade does",
  adapter: "What Hono's Node adapter costs",
};

function contentOf(view: View): Content {
  const { command, adapter } = view.summary;
  if (adapter) return adapterContent(view, adapter);
  if (command === "upgrade") return upgradeContent(view);
  return command === "all" || command === "startup" ? matrixContent(view) : compareContent(view);
}

function failureFindings({ cells, startup }: Summary): string[] {
  const failed = [...cells, ...startup].filter((one) => one.status === "failed" && one.code !== NOT_MEASURED).length;
  return failed > 0 ? [`${counted(failed, "measurement")} failed. The notes say why.`] : [];
}

export function reportOf(summary: Summary): Report {
  const view = new View(summary);
  const { findings, charts, tables } = contentOf(view);
  const shard = summary.shard ? `, shard ${summary.shard.index} of ${summary.shard.count}` : "";
  const rounds = roundsTable(summary);
  return {
    title: `${TITLES[summary.command]}${shard}${summary.complete ? "" : " (partial run)"}`,
    findings: [...findings, ...failureFindings(summary)],
    warnings: summary.warnings.map(({ message }) => message),
    charts: charts
      .map((chart) => ({ ...chart, groups: chart.groups.filter(({ points }) => points.length > 0) }))
      .filter(({ groups }) => groups.some(({ points }) => points.some(({ value }) => value))),
    tables: [...tables, ...profileTables(summary)].filter(({ rows }) => rows.length > 0),
    notes: view.notes(),
    rounds: rounds.rows.length > 0 ? rounds : undefined,
    method: method(summary),
    about: about(view),
    command: commandLine(summary),
  };
}
