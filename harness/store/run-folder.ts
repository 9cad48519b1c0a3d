import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { InputError, messageOf, SetupError } from "../errors.ts";
import { FORMAT, type Plan, planSchema } from "../plan/plan.ts";
import { type Environment, environmentSchema } from "./environment.ts";
import { recordsOf, type StoredStep, stepSchema } from "./records.ts";

export interface Run {
  plan: Plan;
  environment: Environment;
  steps: StoredStep[];
}

export function isComplete({ steps }: Run): boolean {
  return recordsOf(steps, "end").length > 0;
}

const SAMPLES = "samples.jsonl";

/** Runs get shared, and a home folder's name is its user's. */
export function withoutHome(text: string): string {
  return homedir().length > 1 ? text.replace(new RegExp(`(?<![\\w./-])${RegExp.escape(homedir())}/`, "g"), "~/") : text;
}

/** Only in text for people: a setup's id may be a path too, and must stay as the plan has it. */
function shortenPaths(key: string, value: unknown): unknown {
  return typeof value === "string" && ["path", "reason", "text"].includes(key) ? withoutHome(value) : value;
}

/** Refuses a folder that has anything in it or cannot be written, before any time is spent. */
export function checkFolderIsFree(folder: string): void {
  if (existsSync(folder) && !(statSync(folder).isDirectory() && readdirSync(folder).length === 0)) {
    const hint = existsSync(join(folder, SAMPLES)) ? ", or go on with that run with `resume`" : "";
    throw new InputError(`${folder} already exists and is not an empty folder. Choose another with --out${hint}.`);
  }
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    accessSync(`${existing}/.`, constants.W_OK);
  } catch (error) {
    throw new InputError(`Cannot write to ${folder}; choose another folder with --out. ${messageOf(error)}`);
  }
}

/** Turns a failed write, such as on a full disk, into a message. */
export function saving(folder: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === "ENOSPC" ? "the disk is full" : messageOf(error);
    throw new SetupError(
      `Cannot write to ${folder}: ${cause}. The rounds stored so far are safe, and \`resume\` goes on from them.`,
    );
  }
}

export function createRunFolder(folder: string, { plan, environment, steps }: Run): void {
  checkFolderIsFree(folder);
  saving(folder, () => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "environment.json"), `${JSON.stringify(environment, shortenPaths, 2)}\n`, {
      flag: "wx",
    });
    writeFileSync(join(folder, SAMPLES), steps.map(toLine).join(""));
    writeFileSync(join(folder, "plan.json"), `${JSON.stringify(plan, null, 2)}\n`);
  });
}

function toLine(step: StoredStep): string {
  return `${JSON.stringify(step, shortenPaths)}\n`;
}

export function appendStep(folder: string, step: StoredStep): void {
  saving(folder, () => appendFileSync(join(folder, SAMPLES), toLine(step)));
}

/** Cuts off a line that was being written when the run was killed, so that the next starts clean. */
export function dropTornLine(folder: string): void {
  const file = join(folder, SAMPLES);
  saving(folder, () => truncateSync(file, readFileSync(file).lastIndexOf("\n") + 1));
}

function parseStored<T>(place: string, text: string, schema: z.ZodType<T>): T {
  try {
    const value = JSON.parse(text);
    if (value?.format > FORMAT) {
      throw new InputError(
        `${place} has format ${value.format}, and this release reads up to ${FORMAT}. Update runtime-harness.`,
      );
    }
    return schema.parse(value);
  } catch (error) {
    if (error instanceof InputError) throw error;
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    throw new InputError(
      `${place} is damaged: ${issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error)}`,
    );
  }
}

export function readRun(folder: string): Run {
  const read = (name: string): string => {
    if (!existsSync(join(folder, name))) throw new InputError(`${folder} is not a run's folder: it has no ${name}.`);
    return new TextDecoder().decode(readFileSync(join(folder, name)));
  };
  const plan = parseStored(join(folder, "plan.json"), read("plan.json"), planSchema);
  const environment = parseStored(join(folder, "environment.json"), read("environment.json"), environmentSchema);
  // What follows the last newline is a torn line, or nothing.
  const lines = read(SAMPLES).split("\n").slice(0, -1);
  const seen = new Set<string>();
  const steps = lines.flatMap((line, index) => {
    if (line.trim() === "") return [];
    const place = `${join(folder, SAMPLES)}:${index + 1}`;
    const step = parseStored(place, line, stepSchema);
    if (seen.size === seen.add(step.step).size)
      throw new InputError(`${place} is damaged: it repeats the step "${step.step}".`);
    return [step];
  });
  return { plan, environment, steps };
}
