import { stripVTControlCharacters } from "node:util";
import CliTable from "cli-table3";
import { type Report, type Table, toEntry } from "../model.ts";

const TEXT_WIDTH = 116;
const CELL_WIDTH = 48;

/** A server's output and a user's names must not drive the terminal. */
function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, " ");
}

function wrap(text: string, width: number, indent = ""): string {
  return Bun.wrapAnsi(plain(text), width - indent.length, { trim: true }).replaceAll("\n", `\n${indent}`);
}

export function renderTable({ title, note, head, rows }: Table, width: number = TEXT_WIDTH): string {
  const table = new CliTable({ head: head.map(plain), style: { head: [], border: [], compact: true } });
  for (const row of rows)
    table.push(
      row
        .map(toEntry)
        .map(({ text, detail }) =>
          wrap(detail ? `${text}\n${detail}` : text, head.length > 3 ? CELL_WIDTH : 1.5 * CELL_WIDTH),
        ),
    );
  return [wrap(title, width), table.toString(), ...(note ? [wrap(note, width)] : [])].join("\n");
}

export function renderTerminal(report: Report, columns: number = TEXT_WIDTH): string {
  const width = Math.max(40, Math.min(columns, TEXT_WIDTH));
  const bullets = (lead: string, items: string[]): string =>
    items.map((item) => lead + wrap(item, width, " ".repeat(lead.length))).join("\n");
  const notes = report.notes.map(
    ({ text, output }) => wrap(text, width, "    ") + (output ? `\n${plain(output).replace(/^/gm, "    ")}` : ""),
  );
  const summary = [bullets("- ", report.findings), bullets("! ", report.warnings)];
  const tables = report.tables.map((table, at) =>
    renderTable(table.note === report.tables[at + 1]?.note ? { ...table, note: undefined } : table, width),
  );
  // After many tables the findings have scrolled away, so they come again.
  const again = tables.length > 4 ? summary : [];
  const about = report.about.map(([name, value]) => wrap(`${name}: ${value}`, width, "  ")).join("\n");
  return [plain(report.title), ...summary, ...tables, notes.join("\n"), about, ...again].filter(Boolean).join("\n\n");
}
