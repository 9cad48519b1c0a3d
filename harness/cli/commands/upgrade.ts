import { dirname } from "node:path";
import { InputError } from "../../errors.ts";
import { MAX_GROUP } from "../../plan/groups.ts";
import { upgradeLayout } from "../../plan/matrix.ts";
import { plannedCells } from "../../plan/plan.ts";
import { projectRuntime } from "../../plan/version-file.ts";
import { type Command, command, operand, text } from "../arguments.ts";
import { say } from "../progress.ts";
import { runJob } from "../run.ts";
import { MEASURING_FLAGS, PROFILE_FLAG, readSettings } from "../settings.ts";
import {
  APPS_FLAG,
  readApps,
  readRuntimes,
  readUserApp,
  readWorkloads,
  USER_APP_FLAGS,
  WORKLOADS_FLAG,
} from "../subjects.ts";
import { STARTUP_ROUNDS } from "./matrix.ts";

const APPS = ["express5", "fastify", "hono", "nest-express"];
const BUDGET_MS_PER_CELL = 90_000;

export const upgrade: Command = command(
  { name: "upgrade", description: "Show what a new Node, or Bun, does to an app" },
  {
    versions: operand("[FROM] TO..., such as 22 24. Without FROM, the project's version file gives it"),
    ...APPS_FLAG,
    ...WORKLOADS_FLAG,
    ...USER_APP_FLAGS,
    rate: text("N", "Requests a second for the test at equal traffic (default: one that all sustain)"),
    "fail-if-slower": text("5%", "Exit 1 on a loss beyond this, or if the app breaks"),
    ...PROFILE_FLAG,
    ...MEASURING_FLAGS,
  },
  [
    "upgrade 22 24",
    "upgrade 18 20 22 24 26",
    "upgrade 22 24 --entry server.js --request 'GET /users/42'",
    "upgrade 24 --config harness.jsonc --fail-if-slower 5%",
  ],
  async (args) => {
    const versions = [...args.operands];
    if (readRuntimes(versions).length === 0)
      throw new InputError("upgrade needs a version to move to, as in: upgrade 22 24");
    const userApp = await readUserApp(args);
    if (versions.length === 1) {
      const { runtime, file } = projectRuntime(
        userApp?.entry ? dirname(userApp.entry) : (userApp?.folder ?? process.cwd()),
      );
      say(`The current version is ${runtime}, from ${file}`);
      versions.unshift(runtime);
    }
    const runtimes = readRuntimes(versions);
    if (runtimes.length < 2)
      throw new InputError(`Both versions are ${runtimes[0]?.runtime}. \`compare\` measures a setup against itself.`);
    if (runtimes.length > MAX_GROUP) throw new InputError(`upgrade takes at most ${MAX_GROUP} versions.`);
    const layout = upgradeLayout({
      apps: readApps(args, APPS, userApp),
      runtimes,
      workloads: readWorkloads(args, userApp, ["json", "post"]),
    });
    const pace = userApp
      ? { minRounds: 5, maxRounds: 12, durationMs: 1200, budgetMs: BUDGET_MS_PER_CELL * plannedCells(layout).length }
      : { minRounds: 4, maxRounds: 4, durationMs: 700 };
    const settings = readSettings(args, { ...pace, startupRounds: STARTUP_ROUNDS, trafficTests: true });
    if (settings.generator === "oha") return runJob({ command: "upgrade", layout, settings, userApp }, args);
    if (args.has("rate")) throw new InputError("--rate needs oha: autocannon sends a fixed rate in bursts.");
    return runJob({ command: "upgrade", layout, settings: { ...settings, trafficTests: false }, userApp }, args);
  },
);
