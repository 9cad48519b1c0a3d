import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, SetupError } from "../errors.ts";
import { acquireLock } from "../platform/lock.ts";

export type Say = (message: string) => void;

const COMPLETE = ".complete";

export function cacheRoot(): string {
  const { HARNESS_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(HARNESS_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "runtime-harness"));
}

export function subfolders(parent: string): string[] {
  return existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : [];
}

export function cacheEntries(kind: string): string[] {
  return subfolders(join(cacheRoot(), kind)).filter((folder) => existsSync(join(folder, COMPLETE)));
}

/**
 * Returns the folder of a cache entry, filling it first if need be. An entry counts only once it is marked complete,
 * and is filled in place under a lock because a conda environment cannot be moved.
 */
export async function cached(
  kind: string,
  name: string,
  say: Say,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const folder = join(cacheRoot(), kind, name.replace(/[^\w.@+-]/g, "_"));
  const marker = join(folder, COMPLETE);
  if (existsSync(marker)) return folder;
  let release: () => void;
  try {
    mkdirSync(dirname(folder), { recursive: true });
    release = await acquireLock(`${folder}.lock`, () => say(`Waiting for another harness to install ${name}`));
  } catch (error) {
    throw new SetupError(`Cannot write to the cache; HARNESS_CACHE moves it. ${messageOf(error)}`);
  }
  try {
    if (existsSync(marker)) return folder;
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    await fill(folder);
    writeFileSync(marker, "");
    return folder;
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  } finally {
    release();
  }
}
