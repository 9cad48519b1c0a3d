// Stored runs made from chosen numbers, for testing analysis and reports without a clock.
import { Arguments } from "../harness/cli/arguments.ts";
import { readSettings } from "../harness/cli/settings.ts";
import { groupsInRound } from "../harness/plan/groups.ts";
import { compareLayout } from "../harness/plan/matrix.ts";
import { parseSetup } from "../harness/plan/setups.ts";
import { WORKLOADS } from "../harness/plan/workloads.ts";

export const BUSY = { server: 1, generator: 0.4, serverCoreIdle: 0, generatorCoreIdle: 0.6, otherLoad: 0 };
export const CAPPED = { ...BUSY, server: 0.8, generator: 0.99, serverCoreIdle: 0.2, generatorCoreIdle: 0 };

/** A seeded source of uniform and normal numbers. */
export function seeded(seed) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) };
}

export function layoutOf(...setups) {
  return compareLayout(setups.map(parseSetup), WORKLOADS.slice(0, 1));
}

/** `sample({ setup, workload, round, group, heat })` gives `{ rps, cpuUs?, usage? }`. */
export function fakeRun({ command = "compare", layout, rounds = 5, settings = {}, sample, records = [] }) {
  const all = {
    ...readSettings(new Arguments({}, []), { minRounds: rounds, maxRounds: rounds, durationMs: 1000 }),
    ...settings,
  };
  const load = (key, group, heat) => {
    const { rps, cpuUs = 1e6 / rps, usage = BUSY } = sample({ ...key, group, heat });
    const window = { responses: rps, runningMs: 1000, cpuMs: (cpuUs * rps) / 1000, usage };
    const alone = [{ ...window, latency: { p50Ms: 64000 / rps, p99Ms: 128000 / rps, maxMs: 256000 / rps } }];
    const rss = { idleBytes: 6e7, warmBytes: 9e7, peakBytes: 1e8 };
    return {
      type: "load",
      ...key,
      heat: `round/${key.round}/${group}/${heat}`,
      schedule: "turns",
      connections: all.connections,
      warmup: { loadMs: 2400, settled: true },
      windows: [window],
      alone,
      rss,
    };
  };
  const step = (name, stepRecords) => ({
    step: name,
    at: "2026-01-01T00:00:00.000Z",
    tookMs: 8000,
    records: stepRecords,
  });
  const steps = Array.from({ length: rounds }, (_, round) =>
    groupsInRound(layout, round).map((slots, group) =>
      step(
        `round/${round}/${group}`,
        slots.flatMap(({ setup, heats }) =>
          heats.flatMap((workload, heat) => (workload ? [load({ setup, workload, round }, group, heat)] : [])),
        ),
      ),
    ),
  ).flat();
  const runtime = (spec) => ({
    kind: spec.startsWith("bun") ? "bun" : "node",
    version: `${spec.split("@")[1] ?? 1}.0.0`,
    arch: "x64",
    path: "/bin/node",
    foundIn: "PATH",
    origin: "official",
  });
  const cores = { server: [1], generator: [0], generatorThreads: 1, separation: "cores" };
  return {
    plan: { format: 1, command, argv: [command], settings: all, ...layout },
    environment: {
      startedAt: "2026-01-01T00:00:00.000Z",
      harness: "0.1.0",
      machine: {
        cpu: "Test CPU",
        logicalCores: 2,
        memoryBytes: 2 ** 33,
        system: "Linux 6",
        arch: "x64",
        cores,
        cpuQuotaCores: null,
        cpuResolutionMs: 0,
      },
      tools: { oha: "1.16.0" },
      runtimes: Object.fromEntries(layout.setups.map(({ runtimeSpec }) => [runtimeSpec, runtime(runtimeSpec)])),
      apps: Object.fromEntries(
        Object.keys(layout.apps).map((app) => [
          app,
          { fingerprint: "0".repeat(64), packages: {}, installBytes: 1e6, packageCount: 3, onBun: "node:http" },
        ]),
      ),
    },
    steps: [step("check", records), ...steps, step("end", [{ type: "end" }])],
  };
}
