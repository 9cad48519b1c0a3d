import { z } from "zod";

export const FORMAT = 1;

/** What a user's own app is called in a setup. */
export const USER_APP = "app";

const setupSchema = z.object({
  /** The label, with `#2` after a setup that is named twice. */
  id: z.string(),
  /** `APP:RUNTIME`. */
  label: z.string(),
  app: z.string(),
  /** The runtime as named, with its flags. */
  runtime: z.string(),
  runtimeSpec: z.string(),
  flags: z.array(z.string()),
});
export type Setup = z.infer<typeof setupSchema>;

const plannedAppSchema = z.object({
  /** The folder under apps/, or `app` for the user's own. */
  source: z.string(),
  /** Package versions that replace the pinned ones. */
  overrides: z.record(z.string(), z.string()),
});
export type PlannedApp = z.infer<typeof plannedAppSchema>;

const workloadSchema = z.object({
  name: z.string(),
  kind: z.enum(["json", "params", "post", "user"]),
  description: z.string(),
  bodyBytes: z.number(),
  readPath: z.string().optional(),
  bodyFile: z.string().optional(),
});
export type PlannedWorkload = z.infer<typeof workloadSchema>;

const cellKeySchema = z.object({ setup: z.string(), workload: z.string() });
export type CellKey = z.infer<typeof cellKeySchema>;

/** One process. The servers of a group take turns heat by heat; null sits a heat out. */
const slotSchema = z.object({ setup: z.string(), heats: z.array(z.string().nullable()) });
export type Slot = z.infer<typeof slotSchema>;

const pairSchema = z.object({
  kind: z.enum(["setup", "runtime", "ceiling", "engine", "version", "rung", "read-path"]),
  baseline: cellKeySchema,
  candidate: cellKeySchema,
});
export type Pair = z.infer<typeof pairSchema>;

export const scheduleSchema = z.enum(["turns", "solo"]);
export type Schedule = z.infer<typeof scheduleSchema>;

const settingsSchema = z.object({
  schedule: scheduleSchema,
  /** Where these differ, the run stops between them once it is precise enough or out of time. */
  minRounds: z.number(),
  maxRounds: z.number(),
  budgetMs: z.number().nullable(),
  /** Null: until the rate has settled. */
  warmupMs: z.number().nullable(),
  durationMs: z.number(),
  durationFixed: z.boolean(),
  connections: z.number(),
  connectionsFixed: z.boolean(),
  margin: z.number(),
  timeoutMs: z.number(),
  memoryLimitBytes: z.number(),
  generator: z.enum(["oha", "autocannon"]),
  pipelining: z.number(),
  /** In turns, servers also run alone, for latency, in the first round and then in one of every so many. */
  latencyEvery: z.number(),
  startupRounds: z.number(),
  profile: z.boolean(),
  /** Also measure at equal traffic, and new connections under load. */
  trafficTests: z.boolean(),
  ratePerSecond: z.number().nullable(),
  failIfSlower: z.number().nullable(),
});
export type Settings = z.infer<typeof settingsSchema>;

/** Enough to find the user's app again. The values of headers and variables are secrets, and are not here. */
const userAppSourceSchema = z.object({
  folder: z.string(),
  entry: z.string().optional(),
  config: z.string().optional(),
  body: z.string().optional(),
  requests: z.array(z.string()),
  headerNames: z.array(z.string()),
  envNames: z.array(z.string()),
});
export type UserAppSource = z.infer<typeof userAppSourceSchema>;

export const planSchema = z.object({
  format: z.literal(FORMAT),
  command: z.enum(["all", "compare", "upgrade", "adapter", "startup", "calibrate"]),
  /** The arguments that repeat the run, without secrets. */
  argv: z.array(z.string()),
  settings: settingsSchema,
  apps: z.record(z.string(), plannedAppSchema),
  setups: z.array(setupSchema),
  workloads: z.array(workloadSchema),
  groups: z.array(z.array(slotSchema)),
  /** `groups` are then the first round's, each later round mixes them anew, and ratios come from a fit of all. */
  regroup: z.boolean().optional(),
  pairs: z.array(pairSchema),
  userApp: userAppSourceSchema.optional(),
  shard: z.object({ index: z.number(), count: z.number() }).optional(),
});
export type Plan = z.infer<typeof planSchema>;

/** The part of a plan that says what is measured against what. */
export type Layout = Pick<Plan, "apps" | "setups" | "workloads" | "groups" | "regroup" | "pairs" | "shard">;

export function cellId({ setup, workload }: CellKey): string {
  return `${setup}\n${workload}`;
}

export function workloadsOf(slot: Slot): string[] {
  return [...new Set(slot.heats.filter((name) => name !== null))];
}

/** Every cell of the plan once, by setup and then by workload. */
export function plannedCells({ groups, setups, workloads }: Layout): CellKey[] {
  const planned = new Set(
    groups.flat().flatMap((slot) => workloadsOf(slot).map((workload) => cellId({ setup: slot.setup, workload }))),
  );
  const grid = setups.flatMap((setup) => workloads.map((workload) => ({ setup: setup.id, workload: workload.name })));
  return grid.filter((cell) => planned.has(cellId(cell)));
}

/** Finds what the plan itself guarantees to be there. */
export function must<T>(value: T | null | undefined, what: string): T {
  if (value === undefined || value === null) throw new Error(`The plan has no ${what}.`);
  return value;
}

export function setupOf(plan: Pick<Plan, "setups">, id: string): Setup {
  return must(
    plan.setups.find((setup) => setup.id === id),
    `setup ${id}`,
  );
}
