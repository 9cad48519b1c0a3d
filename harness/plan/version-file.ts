import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { findNodeAtLocation } from "jsonc-parser";
import semver from "semver";
import { parseRuntime } from "../../runtimes/spec.ts";
import { InputError, messageOf } from "../errors.ts";
import { lineAt, parseJsonc } from "./config.ts";
import { readUserText } from "./files.ts";

interface Found {
  value: string;
  line: number;
}

function meaningfulLines(text: string): Found[] {
  const lines = text
    .split(/\r\n|\r|\n/)
    .map((line, index) => ({ value: line.replace(/#.*/, "").trim(), line: index + 1 }));
  return lines.filter(({ value }) => value !== "");
}

function fromVersionFile(text: string, file: string): Found {
  const [found, second] = meaningfulLines(text).filter(({ value }) => !/^\w+\s*=/.test(value));
  if (!found) throw new InputError(`${file} names no version.`);
  if (second)
    throw new InputError(
      `${file}:${second.line}: a second version, "${second.value}", after "${found.value}". Keep one.`,
    );
  // Windows' echo leaves the quotes in the file.
  return { ...found, value: found.value.replace(/^(["'])(.*)\1$/, "$2") };
}

function fromToolVersions(text: string): Found | undefined {
  const found = meaningfulLines(text).find(({ value }) => /^node(js)?\s/i.test(value));
  return found && { ...found, value: found.value.split(/\s+/)[1] ?? "" };
}

/** A range means its oldest line of Node: `>=22.11` is 22. An exact version stays exact. */
function fromEngines(text: string, file: string): Found | undefined {
  const node = findNodeAtLocation(parseJsonc(file, text), ["engines", "node"]);
  if (!node) return undefined;
  const range = String(node.value);
  const major = semver.validRange(range) ? semver.minVersion(range)?.major : undefined;
  return { value: semver.valid(range) ?? (major ? String(major) : range), line: lineAt(text, node.offset) };
}

const READERS: Record<string, (text: string, file: string) => Found | undefined> = {
  ".nvmrc": fromVersionFile,
  ".node-version": fromVersionFile,
  ".tool-versions": fromToolVersions,
  "package.json": fromEngines,
};

function toRuntime({ value, line }: Found, file: string): string {
  try {
    // To nvm, `node` is the newest release, whichever that is today.
    if (/^(node|stable|latest|system)$/i.test(value)) throw new Error(`"${value}" is no fixed version.`);
    return parseRuntime(value).label;
  } catch (error) {
    throw new InputError(
      `${file}:${line}: ${messageOf(error)} You can name both versions instead, as in: upgrade 22 24`,
    );
  }
}

/** The project's Node version, from the nearest folder at or above `start` that states one. */
export function projectRuntime(start: string): { runtime: string; file: string } {
  for (let folder = start; ; folder = dirname(folder)) {
    for (const [name, read] of Object.entries(READERS)) {
      const file = join(folder, name);
      const found = existsSync(file) ? read(readUserText(file, "version file"), file) : undefined;
      if (found) return { runtime: toRuntime(found, file), file };
    }
    if (folder === dirname(folder)) break;
  }
  throw new InputError(
    `No .nvmrc, .node-version, .tool-versions or engines.node at or above ${start} says which Node you are on. Name both versions, as in: upgrade 22 24`,
  );
}
