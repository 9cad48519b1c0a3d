import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, join } from "node:path";
import semver from "semver";
import { cacheEntries, subfolders } from "../harness/tools/cache.ts";
import { identify, type Runtime } from "./identify.ts";

interface Candidate {
  path: string;
  foundIn: string;
  /** What its folder's name claims, which saves starting binaries that cannot match. */
  claims?: string;
}

function dataHome(): string {
  return process.env.XDG_DATA_HOME || join(homedir(), ".local/share");
}

export function fnmRoot(): string {
  const usual = join(dataHome(), "fnm");
  const roots = [usual, join(homedir(), ".fnm"), join(homedir(), "Library/Application Support/fnm")];
  return process.env.FNM_DIR || roots.find(existsSync) || usual;
}

export function nvmRoot(): string {
  const { NVM_DIR, XDG_CONFIG_HOME } = process.env;
  const underXdg = XDG_CONFIG_HOME && join(XDG_CONFIG_HOME, "nvm");
  return NVM_DIR || (underXdg && existsSync(underXdg) ? underXdg : join(homedir(), ".nvm"));
}

function managed(foundIn: string, parent: string, binary = "bin/node"): Candidate[] {
  // A full version for a name leaves out aliases, prefix links and downloads under way.
  return subfolders(parent)
    .filter((folder) => semver.valid(basename(folder)) && !existsSync(join(folder, "n.lock")))
    .sort((a, b) => semver.rcompare(basename(a), basename(b)))
    .map((folder) => ({ path: join(folder, binary), foundIn, claims: basename(folder) }));
}

function onPath(name: string): Candidate[] {
  const folders = new Set((process.env.PATH ?? "").split(delimiter).filter(Boolean));
  return [...folders].map((folder) => ({ path: join(folder, name), foundIn: "PATH" }));
}

function inCache(kind: string): Candidate[] {
  return cacheEntries(kind).map((folder) => ({ path: join(folder, "bin", kind), foundIn: "cache" }));
}

function nodeCandidates(range: string): Candidate[] {
  const { MISE_INSTALLS_DIR, MISE_DATA_DIR, VOLTA_HOME, ASDF_DATA_DIR, N_CACHE_PREFIX, N_PREFIX } = process.env;
  const managers = [
    ...managed("fnm", join(fnmRoot(), "node-versions"), "installation/bin/node"),
    ...managed("nvm", join(nvmRoot(), "versions/node")),
    ...managed("mise", join(MISE_INSTALLS_DIR || join(MISE_DATA_DIR || join(dataHome(), "mise"), "installs"), "node")),
    ...managed("volta", join(VOLTA_HOME || join(homedir(), ".volta"), "tools/image/node")),
    ...managed("asdf", join(ASDF_DATA_DIR || join(homedir(), ".asdf"), "installs/nodejs")),
    ...managed("n", join(N_CACHE_PREFIX || N_PREFIX || "/usr/local", "n/versions/node")),
  ];
  // Plain `node` means the one that the shell would run.
  const installed = range === "*" ? [...onPath("node"), ...managers] : [...managers, ...onPath("node")];
  return [...installed, ...inCache("node")];
}

function bunCandidates(): Candidate[] {
  return [{ path: process.execPath, foundIn: "running the harness" }, ...onPath("bun"), ...inCache("bun")];
}

/** The first installed runtime that starts and really is what was asked for. */
export async function findRuntime(kind: Runtime["kind"], range: string): Promise<Runtime | null> {
  for (const { path, foundIn, claims } of kind === "node" ? nodeCandidates(range) : bunCandidates()) {
    if (!existsSync(path) || (claims && !semver.satisfies(claims, range))) continue;
    const runtime = await identify(path, foundIn).catch(() => null);
    if (runtime?.kind === kind && semver.satisfies(runtime.version, range, { includePrerelease: true })) return runtime;
  }
  return null;
}
