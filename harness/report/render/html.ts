import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Chart, type Entry, type Report, type Table, toEntry } from "../model.ts";
import { renderSvg } from "./svg.ts";

const LONG_TEXT = 26;
/** The page needs no script and no network, and is allowed neither. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

function tag(name: string, text: string, className?: string): string {
  return `<${name}${className ? ` class="${className}"` : ""}>${Bun.escapeHTML(text)}</${name}>`;
}

function cell({ text, detail, tone }: Entry, column: number): string {
  const [open, close] = column === 0 ? ['th scope="row"', "th"] : ["td", "td"];
  const figure = tone && tone !== "sound" ? tag("span", text, tone) : Bun.escapeHTML(text);
  return `<${open}${text.length > LONG_TEXT ? ' class="long"' : ""}>${figure}${detail ? tag("small", detail) : ""}</${close}>`;
}

function table({ title, note, head, rows }: Table): string {
  const body = rows.map((row) => `<tr>${row.map(toEntry).map(cell).join("")}</tr>`).join("\n");
  const header = head.map((name) => tag("th", name)).join("");
  return `${tag("h3", title)}${note ? tag("p", note, "note") : ""}\n<div class="scroll" tabindex="0"><table><thead><tr>${header}</tr></thead><tbody>\n${body}\n</tbody></table></div>`;
}

function figure(chart: Chart): string {
  return `<figure><figcaption>${tag("h3", chart.title)}${tag("p", chart.howToRead, "note")}</figcaption>${renderSvg(chart, false)}</figure>`;
}

function list(items: string[], className: string): string {
  return items.length > 0 ? `<ul class="${className}">${items.map((item) => tag("li", item)).join("\n")}</ul>` : "";
}

function section(title: string, blocks: string[], className = ""): string {
  return blocks.length > 0
    ? `<section>${tag("h2", title)}<div class="${className}">\n${blocks.join("\n")}\n</div></section>`
    : "";
}

export function renderHtml(report: Report): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
${tag("title", report.title)}
<style>${readFileSync(join(import.meta.dir, "report.css"), "utf8")}</style>
</head>
<body>
${tag("h1", report.title)}
${list(report.findings, "findings")}
${list(report.warnings, "warnings")}
${section("Charts", report.charts.map(figure), "charts")}
${section("Tables", report.tables.map(table))}
${section(
  "Notes",
  report.notes.map(({ text, output }) => tag("p", text) + (output ? tag("pre", output) : "")),
)}
${section("Raw figures", report.rounds ? [table(report.rounds)] : [])}
${section(
  "Method",
  report.method.map((text) => tag("p", text)),
)}
${section("Machine and versions", [`<dl>${report.about.map(([name, value]) => tag("dt", name) + tag("dd", value)).join("\n")}</dl>`])}
${section("To repeat this run", report.command ? [tag("pre", report.command)] : [])}
</body>
</html>
`;
}
