import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type Comparison, deciding } from "../harness/analyse/comparisons.ts";
import type { Summary } from "../harness/analyse/summary.ts";
import { unknownChoice } from "../harness/errors.ts";
import { must } from "../harness/plan/plan.ts";
import { scratchPath } from "../harness/platform/children.ts";
import { platform } from "../harness/platform/index.ts";
import { statFields } from "../harness/platform/linux.ts";
import { orElse } from "../harness/platform/linux-files.ts";

export const HARNESS: string[] = [process.execPath, join(import.meta.dir, "../harness/index.ts")];

/** Runs the named parts of a benchmark script, or all of them, and ends the script. */
export async function runParts(parts: Record<string, () => Promise<void>>, names: string[]): Promise<never> {
  const unknown = names.find((name) => !parts[name]);
  if (unknown) throw unknownChoice("part", unknown, Object.keys(parts));
  for (const name of names.length > 0 ? names : Object.keys(parts)) {
    console.log(`\n# ${name}`);
    await parts[name]?.();
  }
  process.exit(0);
}

export interface Driven {
  summary: Summary;
  decisive: Comparison;
  /** From the first check to the end, so without installs or waiting for the machine. */
  seconds: number;
  /** The harness's own use while it takes rounds of load. */
  own: { cpuShare: number; peakBytes: number; cpus: string[] };
}

/** To start a server the harness borrows its core for an instant, so its own cores are read once a round's servers are up. */
const LAUNCHED_MS = 9000;

function ownCpuMs(pid: number): number {
  const [user, system] = statFields(pid).slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

function allowedCpus(pid: number): string[] {
  const lists = readdirSync(`/proc/${pid}/task`).map(
    (task) => /Cpus_allowed_list:\s*(.*)/.exec(readFileSync(`/proc/${pid}/task/${task}/status`, "utf8"))?.[1] ?? "",
  );
  return [...new Set(lists)];
}

/** Runs the real command line, and watches the harness's process from outside. */
export async function drive(args: string[], out: string = scratchPath("run")): Promise<Driven> {
  const child = Bun.spawn([...HARNESS, ...args, "--json", "--out", out], { stderr: "pipe" });
  const output = new Response(child.stdout).json();
  const marks: { atMs: number; cpuMs: number }[] = [];
  const own: Driven["own"] = { cpuShare: 0, peakBytes: 0, cpus: [] };
  let startedAt = performance.now();
  for await (const line of createInterface({ input: Readable.from(child.stderr) })) {
    if (line.startsWith("Checking")) startedAt = performance.now();
    if (/^(Failed|Error|Unexpected)/.test(line)) console.error(line);
    if (!line.startsWith("Round")) continue;
    marks.push({ atMs: performance.now(), cpuMs: ownCpuMs(child.pid) });
    own.peakBytes = platform.memory([child.pid]).peakBytes;
    setTimeout(() => {
      own.cpus = [...new Set([...own.cpus, ...orElse(() => allowedCpus(child.pid), [])])];
    }, LAUNCHED_MS);
  }
  const summary: Summary = await output;
  const [first, last] = [must(marks[0], "round"), must(marks.at(-1), "round")];
  own.cpuShare = (last.cpuMs - first.cpuMs) / (last.atMs - first.atMs);
  return {
    summary,
    decisive: must(deciding(summary.comparisons)[0], "comparison"),
    seconds: (performance.now() - startedAt) / 1000,
    own,
  };
}
