import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import semver from "semver";
import { InputError, unknownChoice } from "../harness/errors.ts";

export type RuntimeSpec =
  { kind: "node" | "bun"; label: string; range: string } | { kind: "path"; label: string; path: string };

export const DEFAULT_RUNTIMES: string[] = ["node@18", "node@20", "node@22", "node@24", "node@26", "bun"];

/** Oldest first. */
const LTS_MAJORS: Record<string, number> = { hydrogen: 18, iron: 20, jod: 22, krypton: 24, lithium: 26 };

const SPELLINGS = [...DEFAULT_RUNTIMES, "node@22.11.0", "node@lts/jod", "bun@1.4.3", "the path of a binary"];

function ltsMajor(name: string): number {
  const majors = Object.values(LTS_MAJORS);
  const stepsBack = name === "*" || name === "latest" ? 0 : Number(/^-(\d+)$/.exec(name)?.[1]);
  const major = Object.hasOwn(LTS_MAJORS, name) ? LTS_MAJORS[name] : majors[majors.length - 1 - stepsBack];
  if (!major) throw unknownChoice("LTS name", name, [...Object.keys(LTS_MAJORS), "*"]);
  return major;
}

/** A bare version means Node. */
export function parseRuntime(text: string): RuntimeSpec {
  const word = text.trim().toLowerCase();
  if (word === "node" || word === "bun") return { kind: word, label: word, range: "*" };
  const lts = /^(?:node@)?lts(?:[/-](.+))?$/.exec(word);
  if (lts) return { kind: "node", label: `node@lts/${lts[1] ?? "*"}`, range: String(ltsMajor(lts[1] ?? "*")) };
  const [, name, version] = /^(?:(node|bun)@)?v?(\d+(?:\.\d+){0,2})(?:\.x)*$/.exec(word) ?? [];
  if (version && semver.validRange(version)) {
    const kind = name === "bun" ? "bun" : "node";
    return { kind, label: `${kind}@${version}`, range: version };
  }
  if (!text.includes("/")) throw unknownChoice("runtime", text, SPELLINGS);
  const path = resolve(text.replace(/^~(?=\/)/, homedir()));
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new InputError(`There is no runtime binary at ${path}.`);
  return { kind: "path", label: text, path };
}
