import { sum } from "simple-statistics";
import type { Platform } from "./platform.ts";

function ps(columns: string[], pids?: number[]): string[][] {
  if (pids?.length === 0) return [];
  const selection = pids ? ["-p", pids.join(",")] : ["-A"];
  const { stdout } = Bun.spawnSync(["ps", ...selection, ...columns.flatMap((column) => ["-o", `${column}=`])]);
  const lines = stdout.toString().split("\n").filter(Boolean);
  return lines.map((line) => line.trim().split(/\s+/));
}

/** `12:34.56` on macOS, `1-02:03:04` elsewhere. */
export function parseCpuTimeMs(text: string): number {
  const unitsInSeconds = [1, 60, 3600, 86_400];
  const parts = text.split(/[-:]/).reverse();
  return sum(parts.map((part, index) => Number(part) * (unitsInSeconds[index] ?? 0))) * 1000;
}

/** macOS: no pinning and no /proc, so `ps` is all there is. Its peak memory is the highest reading taken. */
export const portable: Platform = {
  physicalCores: () => null,
  pinSelf() {},
  pinned: (_cpus, start) => start(),
  processes: () =>
    ps(["pid", "ppid", "pgid"]).map(([pid, parent, group]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
    })),
  isAlive: (pid) => ps(["state"], [pid]).some(([state]) => !state?.startsWith("Z")),
  hasEnv: () => false,
  executable: () => null,
  cpuMs: (pids) => sum(ps(["time"], pids).map(([time = "0"]) => parseCpuTimeMs(time))),
  cpuResolutionMs: process.platform === "darwin" ? 10 : 1000,
  memory(pids) {
    const rssBytes = sum(ps(["rss"], pids).map(([kib]) => Number(kib) * 1024));
    return { rssBytes, peakBytes: rssBytes };
  },
  resetPeakMemory() {},
  coreTimes: () => null,
  listeners: () => null,
  cpuQuotaCores: () => null,
};
