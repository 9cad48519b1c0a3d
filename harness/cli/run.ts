import { resolve } from "node:path";
import { NOT_MEASURED } from "../analyse/cells.ts";
import { isPrecise, type Summary, summarise } from "../analyse/summary.ts";
import { machineWarnings } from "../analyse/warnings.ts";
import { EXIT, InputError, SetupError } from "../errors.ts";
import { checkApp } from "../measure/check.ts";
import { watchingTheClock } from "../measure/disturbance.ts";
import { History } from "../measure/history.ts";
import { measure, storedStep } from "../measure/schedule.ts";
import { FORMAT, type Layout, type Plan, type Settings } from "../plan/plan.ts";
import type { UserApp } from "../plan/user-app.ts";
import { platform } from "../platform/index.ts";
import { acquireLock } from "../platform/lock.ts";
import { environmentChanges } from "../store/environment.ts";
import type { RunRecord, StoredStep } from "../store/records.ts";
import {
  appendStep,
  checkFolderIsFree,
  createRunFolder,
  dropTornLine,
  isComplete,
  type Run,
  readRun,
  withoutHome,
} from "../store/run-folder.ts";
import { allowedSources } from "../tools/sources.ts";
import type { Arguments } from "./arguments.ts";
import { showPlan } from "./dry-run.ts";
import { isInterrupted, untilInterrupted } from "./interruption.ts";
import { type Prepared, prepare } from "./prepare.ts";
import { say, showStep } from "./progress.ts";
import { newFolder, publish } from "./publish.ts";

/** Not under TMPDIR, which differs between users and shells. Tests of the harness itself move it. */
function lockMachine(): Promise<() => void> {
  const path = process.env.HARNESS_LOCK || "/tmp/runtime-harness.lock";
  return acquireLock(path, () =>
    say("Another harness is running on this machine, and the two would spoil each other. Waiting for it to finish."),
  );
}

function reportFailures(records: RunRecord[]): void {
  for (const record of records) {
    if (record.type === "failure" && record.phase !== "install")
      say(`Failed: ${[record.setup, record.workload].filter(Boolean).join(", ")}: ${record.reason.split("\n")[0]}`);
    if (record.type === "notice" && !record.setup) say(record.message);
  }
}

async function checkSetups({ bench, records, outsideEngines }: Prepared, notices: RunRecord[]): Promise<StoredStep> {
  const startedAt = performance.now();
  const checked = [...notices, ...records];
  say(`Checking the answers of ${bench.targets.size} ${bench.targets.size === 1 ? "setup" : "setups"}`);
  for (const targets of Map.groupBy(bench.targets.values(), (target) => target.setup.app).values()) {
    // A pause would look like a server that took too long.
    let attempt = await watchingTheClock(() => checkApp(bench, targets, outsideEngines));
    if (attempt.disturbance) attempt = await watchingTheClock(() => checkApp(bench, targets, outsideEngines));
    checked.push(...attempt.result);
  }
  reportFailures(checked);
  return storedStep("check", checked, performance.now() - startedAt);
}

function exitStatusOf({ gate, cells, startup }: Summary): number {
  if (gate && !gate.passed) return EXIT.gateFailed;
  return [...cells, ...startup].some((one) => one.status === "failed" && one.code !== NOT_MEASURED)
    ? EXIT.failed
    : EXIT.done;
}

async function measureAndPublish({ bench }: Prepared, run: Run, folder: string, asJson: boolean): Promise<number> {
  const keep = (step: StoredStep): void => {
    // Killing the servers makes the step under way fail, which is no finding.
    if (isInterrupted()) throw new Error("Interrupted.");
    appendStep(folder, step);
    run.steps.push(step);
    reportFailures(step.records);
  };
  const outcome = await untilInterrupted(
    measure({ bench, folder, steps: run.steps, keep, isPrecise: () => isPrecise(run), onStep: showStep }),
  );
  // From the files, so that a report can never hold anything that `report` could not rebuild.
  const summary = summarise(readRun(folder));
  await publish(summary, folder, asJson);
  if (outcome !== "interrupted") return exitStatusOf(summary);
  say(`Interrupted. The rounds taken are kept; go on with: resume ${folder}`);
  return EXIT.interrupted;
}

async function getReady(plan: Plan, userApp: UserApp | undefined): Promise<Prepared> {
  await lockMachine();
  const prepared = await prepare(plan, userApp);
  const { machine } = prepared.environment;
  for (const { message } of machineWarnings(machine)) say(`Warning: ${message}`);
  if (machine.cores.generator.length > 0) platform.pinSelf(machine.cores.generator);
  return prepared;
}

export interface Job {
  command: Plan["command"];
  layout: Layout;
  settings: Settings;
  userApp?: UserApp;
}

function userAppNotices({ userApp, settings, layout }: Job): RunRecord[] {
  const notices: RunRecord[] = [];
  if (userApp?.port && settings.schedule === "turns" && layout.groups.length > 0) {
    notices.push({
      type: "notice",
      code: "solo-schedule",
      message: "Measured solo, not in turns, since only one server at a time can have the app's fixed port.",
    });
  }
  for (const name of ["NODE_OPTIONS", "BUN_OPTIONS"].filter((variable) => userApp && process.env[variable])) {
    notices.push({
      type: "notice",
      code: "inherited-options",
      message: `${name} is set in the shell, and your app inherits it.`,
    });
  }
  return notices;
}

export async function runJob(job: Job, args: Arguments): Promise<number> {
  const { command, layout, userApp } = job;
  const argv = [command, ...args.repeatable()].map((word, at, words) =>
    withoutHome(userApp && words[at - 1] === "--request" ? userApp.redact(word) : word),
  );
  const settings: Settings = userApp?.port ? { ...job.settings, schedule: "solo" } : job.settings;
  const plan: Plan = { format: FORMAT, command, argv, settings, ...layout, userApp: userApp?.source };
  const folder = resolve(args.one("out") ?? newFolder(command));
  allowedSources();
  if (args.has("dry-run")) return showPlan(plan, args.has("json")).then(() => EXIT.done);
  checkFolderIsFree(folder);

  const begun = await untilInterrupted(
    getReady(plan, userApp).then(async (prepared) => ({
      prepared,
      check: await checkSetups(prepared, userAppNotices(job)),
    })),
  );
  if (begun === "interrupted") return EXIT.interrupted;
  const run = { plan, environment: begun.prepared.environment, steps: [begun.check] };
  createRunFolder(folder, run);
  return measureAndPublish(begun.prepared, run, folder, args.has("json"));
}

/** Goes on with a stored run, if nothing that it measured has changed. */
export async function resumeRun(
  folder: string,
  { plan }: Run,
  userApp: UserApp | undefined,
  asJson: boolean,
): Promise<number> {
  const prepared = await untilInterrupted(getReady(plan, userApp));
  if (prepared === "interrupted") return EXIT.interrupted;
  // Read again, now that no other harness can be adding to it.
  const run = readRun(folder);
  if (isComplete(run)) return publishFinished(run, folder, asJson);
  // What failed to install then has failed for this run, whether or not it installs now.
  const changes = environmentChanges(run.environment, prepared.environment).filter(
    (change) => change.before !== "absent",
  );
  if (changes.length > 0) {
    const list = changes.map(({ area, what, before, after }) => `  ${area} ${what}: was ${before}, is ${after}`);
    throw new InputError(
      `Cannot resume, since new rounds would not be comparable with the stored ones:\n${list.join("\n")}`,
    );
  }
  if (run.steps[0]?.step !== "check")
    throw new InputError(`${folder} is damaged: samples.jsonl has lost its first line.`);
  const history = new History(plan, run.steps);
  const lost = plan.setups.find(({ id }) => history.startupWorkload(id) && !prepared.bench.targets.has(id));
  if (lost) throw new SetupError(`Cannot resume, since ${lost.id} no longer installs.`);
  dropTornLine(folder);
  return measureAndPublish(prepared, run, folder, asJson);
}

export async function publishFinished(run: Run, folder: string, asJson: boolean): Promise<number> {
  say("That run is already complete.");
  const summary = summarise(run);
  await publish(summary, folder, asJson);
  return exitStatusOf(summary);
}
