import { markdownTable } from "markdown-table";
import { type Report, type Table, toEntry } from "../model.ts";

export function escapeMarkdown(text: string): string {
  return text
    .replace(/\p{Cc}+/gu, " ")
    .replace(/[\\`*_|~$#[\]]/g, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replace(/^(\d*)([-+>.=])(?=\s|$)/, "$1\\$2");
}

function fenced(text: string): string {
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longestRun + 1);
  return `${fence}text\n${text}\n${fence}`;
}

export function markdownRows({ head, rows }: Pick<Table, "head" | "rows">): string {
  const cells = rows.map((row) =>
    row
      .map(toEntry)
      .map(({ text, detail }) => escapeMarkdown(detail ? `${text} (${detail.replaceAll("\n", ", ")})` : text)),
  );
  return markdownTable([head.map(escapeMarkdown), ...cells], { alignDelimiters: false });
}

function table(one: Table): string[] {
  return [`### ${escapeMarkdown(one.title)}`, markdownRows(one), ...(one.note ? [escapeMarkdown(one.note)] : [])];
}

/** Links to no other file, so that it can be pasted into a pull request or a job summary. */
export function renderMarkdown(report: Report): string {
  const list = (items: string[], lead = ""): string =>
    items.map((item) => `- ${lead}${escapeMarkdown(item)}`).join("\n");
  const section = (title: string, blocks: string[]): string[] =>
    blocks.some(Boolean) ? [`## ${title}`, ...blocks] : [];
  const blocks = [
    `# ${escapeMarkdown(report.title)}`,
    list(report.findings),
    ...section("Warnings", [list(report.warnings)]),
    ...section("Results", report.tables.flatMap(table)),
    ...section(
      "Notes",
      report.notes.flatMap(({ text, output }) => [escapeMarkdown(text), output ? fenced(output) : ""]),
    ),
    ...section("Method and machine", [
      ...report.method.map(escapeMarkdown),
      list(report.about.map(([name, value]) => `${name}: ${value}`)),
      report.command ? fenced(report.command) : "",
    ]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
