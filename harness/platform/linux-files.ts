import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Listeners } from "./platform.ts";

/** Files in /proc vanish with their process, and those in /sys differ by kernel: absence is an ordinary answer. */
export function orElse<T>(read: () => T, absent: T): T {
  try {
    return read();
  } catch {
    return absent;
  }
}

export function readKernelFile(path: string): string {
  return orElse(() => readFileSync(path, "latin1"), "");
}

const LISTENING = "0A";

/** The kernel lists listening sockets first, so the many thousand closed ones that a load leaves are never read. */
function listeningRows(path: string): string[][] {
  const fd = openSync(path, "r");
  const page = Buffer.alloc(4096);
  let text = "";
  try {
    for (;;) {
      const length = readSync(fd, page);
      text += page.toString("latin1", 0, length);
      const rows = text
        .split("\n")
        .slice(1, -1)
        .map((line) => line.trim().split(/\s+/));
      const listening = rows.filter((row) => row[3] === LISTENING);
      if (length === 0 || listening.length < rows.length) return listening;
    }
  } finally {
    closeSync(fd);
  }
}

export function listeners(port: number, pids: number[]): Listeners | null {
  const sockets = ["/proc/net/tcp", "/proc/net/tcp6"]
    .flatMap((path) => orElse(() => listeningRows(path), []))
    .filter((row) => Number.parseInt(row[1]?.split(":")[1] ?? "", 16) === port)
    .map((row) => `socket:[${row[9]}]`);
  if (sockets.length === 0) return null;
  const held = pids.map((pid) =>
    orElse(() => readdirSync(`/proc/${pid}/fd`), []).map((fd) =>
      orElse(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ""),
    ),
  );
  return {
    owners: pids.filter((_, index) => sockets.some((socket) => held[index]?.includes(socket))),
    foreign: sockets.some((socket) => !held.flat().includes(socket)),
  };
}

/** The tightest quota on this process's control group or any above it, under cgroup v1 or v2. */
export function cpuQuotaCores(
  root = "/sys/fs/cgroup",
  membership = readKernelFile("/proc/self/cgroup"),
): number | null {
  const quotas: number[] = [];
  for (const line of membership.trim().split("\n")) {
    const [, controllers = "", own = "/"] = line.split(":");
    if (controllers !== "" && !controllers.split(",").includes("cpu")) continue;
    for (let group = own; ; group = dirname(group)) {
      const read = (file: string): string => readKernelFile(join(root, controllers, group, file));
      const [quota, period] = controllers
        ? [read("cpu.cfs_quota_us"), read("cpu.cfs_period_us")]
        : read("cpu.max").split(" ");
      if (Number(quota) > 0) quotas.push(Number(quota) / Number(period));
      if (group === dirname(group)) break;
    }
  }
  return quotas.length > 0 ? Math.min(...quotas) : null;
}
