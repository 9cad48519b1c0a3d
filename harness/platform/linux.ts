import { dlopen } from "bun:ffi";
import { readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { sum } from "simple-statistics";
import { LIBC } from "./libc.ts";
import { cpuQuotaCores, listeners, orElse, readKernelFile } from "./linux-files.ts";
import type { CoreTimes, Platform, ProcessRow } from "./platform.ts";

const TICK_MS = 10;
const MASK_BYTES = 128;

const libc = dlopen(LIBC, {
  clock_gettime: { args: ["i32", "ptr"], returns: "i32" },
  sched_getaffinity: { args: ["i32", "usize", "ptr"], returns: "i32" },
  sched_setaffinity: { args: ["i32", "usize", "ptr"], returns: "i32" },
}).symbols;

function affinity(): number[] {
  const mask = new Uint8Array(MASK_BYTES);
  libc.sched_getaffinity(0, MASK_BYTES, mask);
  return Array.from({ length: MASK_BYTES * 8 }, (_, cpu) => cpu).filter(
    (cpu) => (mask[cpu >> 3] ?? 0) & (1 << (cpu & 7)),
  );
}

function setAffinity(thread: number, cpus: number[]): boolean {
  const mask = new Uint8Array(MASK_BYTES);
  for (const cpu of cpus) mask[cpu >> 3] = (mask[cpu >> 3] ?? 0) | (1 << (cpu & 7));
  return libc.sched_setaffinity(thread, MASK_BYTES, mask) === 0;
}

// Read once, before the harness confines itself.
const allowed = affinity();

function physicalCores(): number[][] | null {
  if (!setAffinity(0, affinity())) return null;
  const about = (cpu: number | undefined, file: string): string =>
    readKernelFile(`/sys/devices/system/cpu/cpu${cpu}/${file}`);
  const topKhz = (core: number[]): number => Number(about(core[0], "cpufreq/cpuinfo_max_freq"));
  const cores = Map.groupBy(allowed, (cpu) => about(cpu, "topology/thread_siblings_list") || String(cpu));
  // Performance cores before efficiency cores; among equals the last, since CPU 0 takes most interrupts.
  return [...cores.values()].reverse().sort((a, b) => topKhz(b) - topKhz(a));
}

/** The fields of /proc/PID/stat after the command name, which may itself hold spaces and brackets. */
export function statFields(pid: number): string[] {
  const stat = readKernelFile(`/proc/${pid}/stat`);
  return stat ? stat.slice(stat.lastIndexOf(")") + 2).split(" ") : [];
}

let seen = new Map<number, ProcessRow>();

/** A process is read only when first seen, which keeps a scan cheap and remembers an orphan's first parent. */
function processes(): ProcessRow[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const read = (pid: number): ProcessRow => {
    const [, parent, group] = statFields(pid);
    return { pid, parent: Number(parent), group: Number(group) };
  };
  seen = new Map(pids.map((pid) => [pid, seen.get(pid) ?? read(pid)]));
  return [...seen.values()];
}

const timespec = new BigInt64Array(2);

/** The process's CPU clock counts nanoseconds and keeps exited threads, which /proc's ticks and schedstat do not. */
function processCpuMs(pid: number): number {
  const clock = (~pid << 3) | 2;
  if (libc.clock_gettime(clock, timespec) !== 0) return 0;
  const reapedTicks = sum(statFields(pid).slice(13, 15).map(Number));
  return Number(timespec[0]) * 1e3 + Number(timespec[1]) / 1e6 + reapedTicks * TICK_MS;
}

function coreTimes(cpus: number[]): CoreTimes | null {
  const rows = readKernelFile("/proc/stat")
    .split("\n")
    .filter((line) => cpus.some((cpu) => line.startsWith(`cpu${cpu} `)))
    .map((line) => line.split(" ").map(Number));
  const total = (...columns: number[]): number =>
    sum(rows.flatMap((row) => columns.map((at) => row[at] ?? 0))) * TICK_MS;
  return rows.length > 0 ? { idleMs: total(4, 5), interruptMs: total(6, 7), stolenMs: total(8) } : null;
}

export const linux: Platform = {
  physicalCores,
  pinSelf(cpus) {
    for (const thread of readdirSync("/proc/self/task")) setAffinity(Number(thread), cpus);
  },
  pinned(cpus, start) {
    // A child inherits the mask of the thread that starts it, so no taskset is needed.
    const own = affinity();
    setAffinity(0, cpus);
    try {
      return start();
    } finally {
      setAffinity(0, own);
    }
  },
  processes,
  isAlive: (pid) => !"ZX".includes(statFields(pid)[0] ?? "X"),
  hasEnv: (pid, entry) => readKernelFile(`/proc/${pid}/environ`).split("\0").includes(entry),
  executable: (pid) => orElse(() => readlinkSync(`/proc/${pid}/exe`), null),
  cpuMs: (pids) => sum(pids.map(processCpuMs)),
  cpuResolutionMs: 0,
  memory(pids) {
    const statuses = pids.map((pid) => readKernelFile(`/proc/${pid}/status`));
    const total = (field: RegExp): number => sum(statuses.map((status) => Number(field.exec(status)?.[1] ?? 0) * 1024));
    return { rssBytes: total(/VmRSS:\s+(\d+)/), peakBytes: total(/VmHWM:\s+(\d+)/) };
  },
  resetPeakMemory(pids) {
    for (const pid of pids) orElse(() => writeFileSync(`/proc/${pid}/clear_refs`, "5"), undefined);
  },
  coreTimes,
  listeners,
  cpuQuotaCores,
};
