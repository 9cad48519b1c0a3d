import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Summary } from "../analyse/summary.ts";
import { saving } from "../store/run-folder.ts";
import type { Report } from "./model.ts";
import { renderCsv } from "./render/csv.ts";
import { renderHtml } from "./render/html.ts";
import { renderMarkdown } from "./render/markdown.ts";
import { renderSvg } from "./render/svg.ts";

export function summaryJson(summary: Summary): string {
  return JSON.stringify(summary, null, 2);
}

export function writeReports(folder: string, summary: Summary, report: Report): void {
  const files = new Map([
    ["summary.json", `${summaryJson(summary)}\n`],
    ["report.md", renderMarkdown(report)],
    ["report.html", renderHtml(report)],
    ["results.csv", renderCsv(summary)],
  ]);
  for (const [index, chart] of report.charts.entries()) {
    const stem = `charts/${chart.name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 80)}`;
    files.set(`${files.has(`${stem}.svg`) ? `${stem}-${index}` : stem}.svg`, `${renderSvg(chart, true)}\n`);
  }
  saving(folder, () => {
    mkdirSync(join(folder, "charts"), { recursive: true });
    for (const [name, text] of files) writeFileSync(join(folder, name), text);
  });
}
