import type { Cell, SoundCell, Startup } from "../../analyse/cells.ts";
import { NOT_MEASURED } from "../../analyse/cells.ts";
import type { Comparison, Metric } from "../../analyse/comparisons.ts";
import type { Summary } from "../../analyse/summary.ts";
import { type CellKey, cellId } from "../../plan/plan.ts";
import { formatNumber } from "../format.ts";
import type { Entry, Note, Point } from "../model.ts";

type Outcome = Cell | Startup;

/** Shown by the figure itself, as "≥". */
const UNMARKED = ["generator-limited"];
const MAX_NAMED = 6;

function noteText(message: string): string {
  return message.replace(/in rounds? \d[\d, ]*/, "in some rounds");
}

function messagesOf(outcome: Outcome): string[] {
  const warnings = outcome.warnings
    .filter(({ code }) => !UNMARKED.includes(code))
    .map(({ message }) => noteText(message));
  return outcome.status === "ok" ? warnings : [outcome.reason, ...warnings];
}

/** A summary indexed for laying out, with its numbered notes. */
export class View {
  readonly apps: string[];
  readonly runtimes: string[];
  /** Those under which anything was to be loaded. */
  readonly workloads: string[];
  private readonly cells: Map<string, Cell>;
  private readonly setups: Map<string, Outcome>;
  private readonly byCandidate: Map<string, Comparison[]>;
  private readonly noted = new Map<string, { number: number; setups: Set<string> }>();

  constructor(readonly summary: Summary) {
    const outcomes = [...summary.cells, ...summary.startup];
    this.apps = [...new Set(outcomes.map(({ app }) => app))];
    this.runtimes = [...new Set(outcomes.map(({ runtime }) => runtime))];
    this.workloads = [...new Set(summary.cells.map(({ workload }) => workload))];
    this.cells = new Map(summary.cells.map((cell) => [cellId(cell), cell]));
    this.setups = new Map(outcomes.map((outcome) => [outcome.setup, outcome]));
    this.byCandidate = Map.groupBy(summary.comparisons, (one) => one.candidateId);
    for (const outcome of outcomes) {
      for (const message of messagesOf(outcome)) {
        const note = this.noted.get(message) ?? { number: this.noted.size + 1, setups: new Set() };
        this.noted.set(message, note);
        note.setups.add(outcome.setup);
      }
    }
  }

  cell(key: CellKey): Cell | undefined {
    return this.cells.get(cellId(key));
  }

  startup(setup: string): Startup | undefined {
    return this.summary.startup.find((entry) => entry.setup === setup);
  }

  setup(id: string): Pick<Outcome, "app" | "runtime" | "runtimeVersion"> {
    return this.setups.get(id) ?? { app: id, runtime: "", runtimeVersion: null };
  }

  comparison(
    candidate: string,
    workload: string | null,
    metric: Metric,
    kind?: Comparison["kind"],
  ): Comparison | undefined {
    return this.byCandidate
      .get(candidate)
      ?.find((one) => one.workload === workload && one.metric === metric && (kind ?? one.kind) === one.kind);
  }

  baselines(kind: Comparison["kind"], workload: string | null): Set<string> {
    return new Set(
      this.summary.comparisons
        .filter((one) => one.kind === kind && one.workload === workload)
        .map((one) => one.baselineId),
    );
  }

  marks(outcome: Outcome): string {
    const numbers = [...new Set(messagesOf(outcome).map((message) => this.noted.get(message)?.number))];
    return numbers.length > 0 ? ` [${numbers.join(",")}]` : "";
  }

  /** The figure, or the word that stands in its place. */
  entry<T extends Outcome>(
    outcome: T | undefined,
    show: (sound: Extract<T, { status: "ok" }>) => string | Entry,
  ): Entry {
    if (!outcome) return { text: "", tone: "absent" };
    if (outcome.status !== "ok") return { ...missing(outcome), text: missing(outcome).text + this.marks(outcome) };
    const shown = show(outcome as Extract<T, { status: "ok" }>);
    return typeof shown === "string" ? { text: shown } : shown;
  }

  rate(cell: Cell | undefined): Entry {
    return this.entry(cell, (sound) => ({
      text: rateText(sound) + this.marks(sound),
      detail: sound.rounds > 1 ? `${formatNumber(sound.rpsMin)}–${formatNumber(sound.rpsMax)}` : undefined,
      tone: sound.limitedBy === "generator" ? "floor" : "sound",
    }));
  }

  notes(): Note[] {
    return [...this.noted].map(([message, { number, setups }]) => {
      const names = [...setups];
      const who =
        names.length > MAX_NAMED
          ? `${names.slice(0, MAX_NAMED - 1).join(", ")} and ${names.length - MAX_NAMED + 1} more`
          : names.join(", ");
      const [first, ...rest] = message.split("\n");
      return { text: `[${number}] ${who}: ${first}`, output: rest.join("\n") || undefined };
    });
  }
}

export function rateText({ rps, limitedBy }: SoundCell): string {
  return `${limitedBy === "generator" ? "≥ " : ""}${formatNumber(rps)}`;
}

export function missing({ status, code }: Exclude<Outcome, { status: "ok" }>): Pick<Point, "text" | "tone"> {
  if (code === NOT_MEASURED) return { text: "not measured", tone: "absent" };
  return { text: status, tone: status === "failed" ? "failed" : "absent" };
}

export function pointOf<T extends Outcome>(
  label: string,
  outcome: T | undefined,
  show: (sound: Extract<T, { status: "ok" }>) => Omit<Point, "label" | "tone"> & Partial<Point>,
): Point[] {
  if (!outcome) return [];
  return [
    outcome.status === "ok"
      ? { label, tone: "sound", ...show(outcome as Extract<T, { status: "ok" }>) }
      : { label, ...missing(outcome) },
  ];
}
