/** How far a figure can be trusted. Every renderer shows each in a way that needs no colour. */
export type Tone = "sound" | "unsure" | "floor" | "failed" | "absent";

export interface Entry {
  text: string;
  /** A range or an interval, set smaller or on a second line. */
  detail?: string;
  tone?: Tone;
}

export interface Table {
  title: string;
  note?: string;
  head: string[];
  rows: (string | Entry)[][];
}

export interface Point {
  label: string;
  /** Absent when the cell failed or is unsupported. */
  value?: number;
  low?: number | null;
  high?: number | null;
  text: string;
  tone: Tone;
}

export interface Chart {
  /** The name of its SVG file. */
  name: string;
  title: string;
  howToRead: string;
  /** Amounts are bars from zero. Ratios are dots on a log scale around 1×. */
  scale: "amount" | "ratio";
  axis: string;
  groups: { title: string; points: Point[] }[];
}

export interface Note {
  text: string;
  /** A server's output, kept as it was printed. */
  output?: string;
}

/** What a command has to say, before the parts that every report has. */
export interface Content {
  findings: string[];
  charts: Chart[];
  tables: Table[];
}

/** The one model that the terminal, Markdown and HTML all render. Its strings are plain text. */
export interface Report extends Content {
  title: string;
  warnings: string[];
  notes: Note[];
  rounds?: Table;
  method: string[];
  about: [name: string, value: string][];
  command?: string;
}

export function toEntry(cell: string | Entry): Entry {
  return typeof cell === "string" ? { text: cell } : cell;
}
