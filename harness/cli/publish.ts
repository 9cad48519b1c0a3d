import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Summary } from "../analyse/summary.ts";
import { reportOf } from "../report/content/index.ts";
import { renderTerminal } from "../report/render/terminal.ts";
import { print, say } from "./progress.ts";

export function newFolder(name: string): string {
  const stem = join(
    "results",
    `${new Date().toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "")}-${name}`,
  );
  let folder = stem;
  for (let count = 2; existsSync(folder); count++) folder = `${stem}-${count}`;
  return folder;
}

/** Writes a run's reports and prints it. */
export async function publish(summary: Summary, folder: string, asJson: boolean): Promise<void> {
  // The chart library is loaded only now, to keep the harness small while it measures.
  const { summaryJson, writeReports } = await import("../report/write.ts");
  const report = reportOf(summary);
  try {
    writeReports(folder, summary, report);
  } finally {
    await print(asJson ? summaryJson(summary) : `\n${renderTerminal(report, process.stdout.columns)}\n`);
  }
  say(`Report: ${join(folder, "report.html")}`);
}
