import { DEFAULT_RUNTIMES } from "../../../runtimes/spec.ts";
import { InputError } from "../../errors.ts";
import { defaultApps } from "../../plan/catalog.ts";
import { LIMITS } from "../../plan/limits.ts";
import { matrixLayout } from "../../plan/matrix.ts";
import type { Plan } from "../../plan/plan.ts";
import { type Command, command, text, toggle } from "../arguments.ts";
import { runJob } from "../run.ts";
import { MEASURING_FLAGS, readSettings } from "../settings.ts";
import {
  APPS_FLAG,
  RUNTIMES_FLAG,
  readApps,
  readRuntimes,
  readUserApp,
  readWorkloads,
  USER_APP_FLAGS,
  WORKLOADS_FLAG,
} from "../subjects.ts";

export const STARTUP_ROUNDS = 10;

const QUICK = {
  apps: ["express5", "hono"],
  runtimes: ["node@22", "node@24", "bun"],
  workloads: ["json", "post"],
};

function parseShard(given: string | undefined): Plan["shard"] {
  if (given === undefined) return undefined;
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(given)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count || count > LIMITS.shards)
    throw new InputError(`--shard must be a part and a total, such as 2/4, not "${given}".`);
  return { index, count };
}

export const all: Command = command(
  { name: "all", description: "Measure every app on every runtime" },
  {
    ...APPS_FLAG,
    ...RUNTIMES_FLAG,
    ...WORKLOADS_FLAG,
    quick: toggle("Express and Hono on Node 22, Node 24 and Bun, in under 3 minutes"),
    shard: text("2/4", "One part of the matrix; `report` merges the parts"),
    ...MEASURING_FLAGS,
  },
  [
    "all --quick",
    "all --apps hono,fastify --runtimes node@24,bun --workloads post",
    "all --schedule solo --warmup 4s --duration 10s --rounds 3",
  ],
  (args) => {
    const quick = args.has("quick") ? QUICK : undefined;
    const layout = matrixLayout({
      apps: readApps(args, quick?.apps ?? defaultApps()),
      runtimes: readRuntimes(args.list("runtimes") ?? quick?.runtimes ?? DEFAULT_RUNTIMES),
      workloads: readWorkloads(args, undefined, quick?.workloads),
      shard: parseShard(args.one("shard")),
    });
    // Starting and warming a server costs more than its windows do, so a large matrix takes few rounds of long ones.
    // Shards must all take the same number, whatever their size.
    const rounds = quick || layout.shard || layout.groups.length > 1 ? 3 : 5;
    const settings = readSettings(args, {
      minRounds: rounds,
      maxRounds: rounds,
      durationMs: quick ? 600 : 1500,
      // Ratios gain more from the time than latency does.
      latencyEvery: quick ? 3 : 2,
      startupRounds: STARTUP_ROUNDS,
    });
    return runJob({ command: "all", layout: { ...layout, regroup: settings.schedule === "turns" }, settings }, args);
  },
);

export const startup: Command = command(
  { name: "startup", description: "Time each app from launch to its first correct response" },
  { ...APPS_FLAG, ...RUNTIMES_FLAG, ...USER_APP_FLAGS, ...MEASURING_FLAGS },
  [
    "startup --apps nest-express,fastify --runtimes node@24,bun",
    "startup --entry server.js --request 'GET /health' --runtimes node@22,node@24",
  ],
  async (args) => {
    const userApp = await readUserApp(args);
    const layout = matrixLayout({
      apps: readApps(args, defaultApps(), userApp),
      runtimes: readRuntimes(args.list("runtimes") ?? DEFAULT_RUNTIMES),
      workloads: readWorkloads(args, userApp).slice(0, 1),
    });
    const asked = readSettings(args, { minRounds: STARTUP_ROUNDS, maxRounds: STARTUP_ROUNDS, durationMs: 0 });
    const settings = { ...asked, startupRounds: args.has("rounds") ? asked.maxRounds : STARTUP_ROUNDS };
    return runJob({ command: "startup", layout: { ...layout, groups: [] }, settings, userApp }, args);
  },
);
