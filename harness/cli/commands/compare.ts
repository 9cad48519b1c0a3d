import { InputError } from "../../errors.ts";
import { LIMITS } from "../../plan/limits.ts";
import { compareLayout } from "../../plan/matrix.ts";
import { plannedCells, USER_APP } from "../../plan/plan.ts";
import { parseSetup, withPackages } from "../../plan/setups.ts";
import { type Arguments, type Command, command, operand } from "../arguments.ts";
import { runJob } from "../run.ts";
import { MEASURING_FLAGS, PROFILE_FLAG, readSettings } from "../settings.ts";
import {
  checkUserAppIsGiven,
  readPackages,
  readUserApp,
  readWorkloads,
  USER_APP_FLAGS,
  WORKLOADS_FLAG,
} from "../subjects.ts";

const DURATION_MS = 1000;
const BUDGET_MS_PER_CELL = 58_000;

async function runComparison(name: "compare" | "calibrate", args: Arguments, setups: string[]): Promise<number> {
  const named = setups.map(parseSetup);
  const userApp = await readUserApp(
    args,
    named.some(({ app }) => app.source !== USER_APP),
  );
  checkUserAppIsGiven(
    named.map(({ app }) => app),
    userApp,
  );
  const variants = withPackages(
    named.map(({ app }) => app),
    readPackages(args),
  );
  const chosen = named.flatMap(({ runtime }, at) => (variants[at] ?? []).map((app) => ({ app, runtime })));
  if (chosen.length < 2)
    throw new InputError("compare needs a baseline and a candidate, as in: compare express5:node@22 express5:node@24");
  if (chosen.length > LIMITS.comparedSetups)
    throw new InputError(`compare takes at most ${LIMITS.comparedSetups} setups. \`all\` takes more.`);
  const layout = compareLayout(chosen, readWorkloads(args, userApp, name === "calibrate" ? ["post"] : undefined));
  const rounds = name === "calibrate" ? { minRounds: 10, maxRounds: 10 } : { minRounds: 5, maxRounds: 14 };
  const settings = readSettings(args, {
    ...rounds,
    durationMs: DURATION_MS,
    budgetMs: BUDGET_MS_PER_CELL * plannedCells(layout).length,
  });
  return runJob({ command: name, layout, settings, userApp }, args);
}

export const compare: Command = command(
  { name: "compare", description: "Compare setups with a baseline, and give a verdict" },
  {
    setups: operand("BASELINE CANDIDATE..., each APP:RUNTIME, with any runtime flags after it"),
    ...WORKLOADS_FLAG,
    ...USER_APP_FLAGS,
    ...PROFILE_FLAG,
    ...MEASURING_FLAGS,
  },
  [
    "compare express5:node@22 express5:node@24 --workloads json",
    "compare hono:node@24 'hono:node@24 --max-semi-space-size=64'",
    "compare hono:node@24 --with hono@4.13.13 --with hono@5.0.3",
    "compare app:node@24 app:bun --entry server.js --request 'GET /users/42'",
  ],
  (args) => runComparison("compare", args, args.operands),
);

export const calibrate: Command = command(
  { name: "calibrate", description: "Find the smallest change that this machine can detect" },
  { setup: operand("The setup to compare with itself (default: hono:node@24)"), ...WORKLOADS_FLAG, ...MEASURING_FLAGS },
  ["calibrate", "calibrate express5:node@22 --workloads json"],
  (args) => {
    const [setup = "hono:node@24", extra] = args.operands;
    if (extra || args.every("with").length > 1)
      throw new InputError("calibrate takes one setup. `compare` takes more.");
    return runComparison("calibrate", args, [setup, setup]);
  },
);
