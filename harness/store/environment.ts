import { availableParallelism, cpus, release, totalmem, type } from "node:os";
import { z } from "zod";
import { runtimeSchema } from "../../runtimes/identify.ts";
import { allocateCores, coresSchema } from "../platform/cores.ts";
import { platform } from "../platform/index.ts";

const machineSchema = z.object({
  cpu: z.string(),
  logicalCores: z.number(),
  memoryBytes: z.number(),
  system: z.string(),
  arch: z.string(),
  cores: coresSchema,
  cpuQuotaCores: z.number().nullable(),
  cpuResolutionMs: z.number(),
});
export type Machine = z.infer<typeof machineSchema>;

const appFactsSchema = z.object({
  /** A hash of its code and its packages. */
  fingerprint: z.string(),
  packages: z.record(z.string(), z.string()),
  installBytes: z.number().nullable(),
  packageCount: z.number().nullable(),
  onBun: z.string().nullable(),
});
export type AppFacts = z.infer<typeof appFactsSchema>;

export const environmentSchema = z.object({
  startedAt: z.string(),
  harness: z.string(),
  machine: machineSchema,
  /** Versions by name. */
  tools: z.record(z.string(), z.string()),
  runtimes: z.record(z.string(), runtimeSchema),
  apps: z.record(z.string(), appFactsSchema),
});
export type Environment = z.infer<typeof environmentSchema>;

export function describeMachine(): Machine {
  const physical = platform.physicalCores();
  const logicalCores = physical?.flat().length ?? availableParallelism();
  return {
    cpu: cpus()[0]?.model.trim() ?? "unknown",
    logicalCores,
    memoryBytes: totalmem(),
    system: `${type()} ${release()}`,
    arch: process.arch,
    cores: allocateCores(physical, logicalCores),
    cpuQuotaCores: platform.cpuQuotaCores(),
    cpuResolutionMs: platform.cpuResolutionMs,
  };
}

export interface Change {
  area: "machine" | "tool" | "runtime" | "app";
  what: string;
  before: string;
  after: string;
}

function facets({ machine, tools, runtimes, apps }: Environment): [Change["area"], string, string][] {
  const each = <T>(
    area: Change["area"],
    table: Record<string, T>,
    show: (value: T) => string,
  ): [Change["area"], string, string][] => Object.entries(table).map(([name, value]) => [area, name, show(value)]);
  const { cpu, logicalCores, system, arch, cores, cpuQuotaCores, memoryBytes } = machine;
  const memory = `${Math.round(memoryBytes / 2 ** 30)} GiB`;
  const packagesOf = (app: AppFacts): string[] =>
    Object.entries(app.packages).map(([name, version]) => `${name} ${version}`);
  return [
    ...each(
      "machine",
      {
        CPU: cpu,
        cores: logicalCores,
        memory,
        system,
        arch,
        pinning: cores.separation,
        "CPU quota": cpuQuotaCores ?? "none",
      },
      String,
    ),
    ...each("tool", tools, String),
    ...each("runtime", runtimes, (runtime) => `${runtime.version} (${runtime.origin})`),
    ...each("app", apps, (app) => [...packagesOf(app), `code ${app.fingerprint.slice(0, 8)}`].join(", ")),
  ];
}

export function environmentChanges(before: Environment, after: Environment): Change[] {
  const [old, current] = [facets(before), facets(after)];
  const valueIn = (list: typeof old, area: string, what: string): string =>
    list.find(([a, w]) => a === area && w === what)?.[2] ?? "absent";
  const all = new Map([...old, ...current].map(([area, what]) => [`${area} ${what}`, { area, what }]));
  return [...all.values()]
    .map(({ area, what }) => ({ area, what, before: valueIn(old, area, what), after: valueIn(current, area, what) }))
    .filter((change) => change.before !== change.after);
}
