import type { Cores } from "../platform/cores.ts";
import { platform } from "../platform/index.ts";
import type { CoreTimes } from "../platform/platform.ts";
import type { Usage } from "../store/records.ts";

/** The state of both sides' cores at one moment. */
export interface Snapshot {
  atMs: number;
  harnessCpuMs: number;
  server: CoreTimes | null;
  generator: CoreTimes | null;
}

export function snapshot(cores: Cores): Snapshot {
  const { user, system } = process.cpuUsage();
  return {
    atMs: performance.now(),
    harnessCpuMs: (user + system) / 1000,
    server: platform.coreTimes(cores.server),
    generator: platform.coreTimes(cores.generator),
  };
}

export type CoreUsage = Pick<Usage, "serverCoreIdle" | "generatorCoreIdle" | "otherLoad">;

/** How idle the cores were between two snapshots, and how much of them went to neither side. */
export function coreUsage(
  cores: Cores,
  from: Snapshot,
  to: Snapshot,
  cpuMs: { server: number; generator: number },
): CoreUsage {
  const wallMs = to.atMs - from.atMs;
  const ours = { server: cpuMs.server, generator: cpuMs.generator + to.harnessCpuMs - from.harnessCpuMs };
  const side = (name: "server" | "generator"): { idle: number; other: number } | null => {
    const [before, after, count] = [from[name], to[name], cores[name].length];
    if (!before || !after) return null;
    const idleMs = after.idleMs - before.idleMs;
    const usedMs = cores.separation === "shared" ? ours.server + ours.generator : ours[name];
    // Some kernels charge the handling of packets to the process and some do not, so it is never called other load.
    const otherMs = wallMs * count - idleMs - usedMs - (after.interruptMs - before.interruptMs);
    // A single-threaded server leaves its second core idle without waiting for anything.
    const spareMs = name === "server" ? wallMs * (count - 1) : 0;
    return {
      idle: Math.max(0, idleMs - spareMs) / (wallMs * count - spareMs),
      other: Math.max(0, otherMs, after.stolenMs - before.stolenMs) / (wallMs * count),
    };
  };
  const [server, generator] = [side("server"), side("generator")];
  return {
    serverCoreIdle: server?.idle ?? null,
    generatorCoreIdle: generator?.idle ?? null,
    otherLoad: server && generator && Math.max(server.other, generator.other),
  };
}

const IDLE_POLL_MS = 5;

/** Waits until some processes have stopped using CPU time, or for `limitMs`. */
export async function untilIdle(cpuMs: () => number, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  for (let before = cpuMs(); performance.now() < deadline; ) {
    await Bun.sleep(IDLE_POLL_MS);
    const now = cpuMs();
    if (now - before < IDLE_POLL_MS / 10) return;
    before = now;
  }
}
