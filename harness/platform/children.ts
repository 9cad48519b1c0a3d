import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Subprocess } from "bun";
import { platform } from "./index.ts";

/**
 * The reaper remembers the last line that it was sent and kills those ids when its input closes, which happens
 * however the harness ends, SIGKILL included. It sends SIGKILL because a paused process obeys nothing else.
 */
const REAPER = `trap '' INT TERM HUP TSTP
while read -r line; do ids=$line; done
for id in $ids; do kill -s KILL -- "$id"; done
rm -rf -- "$1"`;

/** Process ids, and process groups as negative ids. */
const owned = new Set<number>();
let reaper: { process: Subprocess<"pipe", "ignore", "ignore">; scratch: string } | undefined;
let closed = false;

function startedReaper(): NonNullable<typeof reaper> {
  if (!reaper) {
    const scratch = mkdtempSync(join(tmpdir(), "runtime-harness-"));
    const child = Bun.spawn(["/bin/sh", "-c", REAPER, "reaper", scratch], {
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    child.unref();
    reaper = { process: child, scratch };
  }
  return reaper;
}

function tellReaper(): void {
  const { stdin } = startedReaper().process;
  stdin.write(`${[...owned].join(" ")}\n`);
  stdin.flush();
}

let scratchCount = 0;

/** A fresh path in a private folder that goes when the harness does. */
export function scratchPath(name: string): string {
  return join(startedReaper().scratch, `${++scratchCount}-${name}`);
}

export function own(id: number): void {
  owned.add(id);
  tellReaper();
}

export function disown(id: number): void {
  if (owned.delete(id)) tellReaper();
}

export function signal(id: number, name: NodeJS.Signals): void {
  try {
    process.kill(id, name);
  } catch {
    // Already gone.
  }
}

/** Ends every child, and refuses to start another. */
export function killChildren(): void {
  closed = true;
  for (const id of owned) {
    signal(id, "SIGKILL");
    disown(id);
  }
}

export function removeScratch(): void {
  if (reaper) rmSync(reaper.scratch, { recursive: true, force: true, maxRetries: 3 });
}

export type Env = Record<string, string | undefined>;

/** Runs `start`, which must start one detached process, on `cpus`. The caller disowns its group when that is empty. */
export function startOwned<T extends { pid?: number | undefined }>(cpus: number[], start: () => T): T {
  if (closed) throw new Error("The harness is shutting down.");
  startedReaper();
  const child = cpus.length > 0 ? platform.pinned(cpus, start) : start();
  if (child.pid) own(-child.pid);
  return child;
}

/** Waits for a line before it becomes the program, and exits if the harness dies before sending one. */
const GATE = 'read -r _ && exec "$@" </dev/null';

/** Starts a program that runs only once the reaper knows of it, so that no moment of a kill leaves it behind. */
export function spawnOwned<Out extends "pipe" | number>(
  argv: string[],
  options: { cpus?: number[]; cwd?: string; env: Env; output: Out },
): Subprocess<"pipe", Out, Out> {
  const { cpus = [], cwd, env, output } = options;
  const child = startOwned(cpus, () =>
    Bun.spawn(["/bin/sh", "-c", GATE, "sh", ...argv], {
      cwd,
      env,
      stdin: "pipe",
      stdout: output,
      stderr: output,
      detached: true,
    }),
  );
  child.stdin.write("\n");
  child.stdin.end();
  return child;
}

export function endGroup(leader: number): void {
  signal(-leader, "SIGKILL");
  disown(-leader);
}
