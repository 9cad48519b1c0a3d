import semver from "semver";
import manifest from "../../package.json";
import type { Runtime } from "../../runtimes/identify.ts";
import { provideRuntime } from "../../runtimes/provide.ts";
import { parseRuntime } from "../../runtimes/spec.ts";
import { InputError, SetupError } from "../errors.ts";
import { type InstalledApp, installApp } from "../launch/install-app.ts";
import { listeningAt } from "../launch/ports.ts";
import { builtInTarget, type Target } from "../launch/target.ts";
import { userAppFacts, userFolders, userTarget } from "../launch/user-target.ts";
import type { Bench } from "../measure/bench.ts";
import { catalogApp } from "../plan/catalog.ts";
import { must, type Plan, type PlannedWorkload, USER_APP } from "../plan/plan.ts";
import type { UserApp } from "../plan/user-app.ts";
import { builtInWorkload, type Workload } from "../plan/workloads.ts";
import { describeMachine, type Environment } from "../store/environment.ts";
import type { RunRecord } from "../store/records.ts";
import { provideAutocannon } from "../tools/autocannon.ts";
import { runCommand } from "../tools/command.ts";
import { HYPERFINE } from "../tools/hyperfine.ts";
import { OHA, oha } from "../tools/oha.ts";
import { provideTool } from "../tools/provide.ts";
import { say } from "./progress.ts";

export interface Prepared {
  bench: Bench;
  environment: Environment;
  /** What is already known of the setups that cannot run. */
  records: RunRecord[];
  /** By setup, the packages that do not declare support for its runtime. */
  outsideEngines: Map<string, string>;
}

/** A failed install fails only the setups that need it. */
function orProblem(error: unknown): SetupError {
  if (!(error instanceof SetupError)) throw error;
  say(error.message);
  return error;
}

async function inOrder<T>(keys: string[], provide: (key: string) => Promise<T>): Promise<Map<string, T | SetupError>> {
  const provided = new Map<string, T | SetupError>();
  for (const key of new Set(keys)) provided.set(key, await provide(key).catch(orProblem));
  return provided;
}

function successes<T>(provided: Map<string, T | SetupError>): [string, T][] {
  return [...provided].filter((entry): entry is [string, T] => !(entry[1] instanceof SetupError));
}

export async function openFileLimit(): Promise<number> {
  return Number(await runCommand(["/bin/sh", "-c", "ulimit -n"])) || Number.POSITIVE_INFINITY;
}

/** Short of descriptors, oha would quietly go on with fewer connections. */
async function checkOpenFiles({ settings, groups }: Plan): Promise<void> {
  const [limit, needed] = [await openFileLimit(), settings.connections + 64];
  if (groups.length > 0 && limit < needed) {
    throw new InputError(
      `The open-file limit is ${limit}, and ${settings.connections} connections need ${needed}. Raise it with \`ulimit -n\`, or lower --connections.`,
    );
  }
}

function enginesNote({ engines }: InstalledApp, { kind, version }: Runtime): string | undefined {
  const outside =
    kind === "node"
      ? engines.find(
          ({ range }) => semver.validRange(range) && !semver.satisfies(version, range, { includePrerelease: true }),
        )
      : undefined;
  return outside && `${outside.name} supports Node ${outside.range}, not ${version}`;
}

function liveWorkload(planned: PlannedWorkload, userApp: UserApp | undefined): Workload {
  if (planned.kind === "user") {
    const own = userApp?.workloads.find((workload) => workload.planned.name === planned.name);
    if (!own) throw new InputError(`Your app no longer has the request "${planned.name}".`);
    return own.live;
  }
  const workload = builtInWorkload(planned);
  for (const { request } of [workload.main, ...workload.checks]) Object.assign(request.headers, userApp?.headers);
  return workload;
}

/** Installs whatever the plan needs and is missing. */
export async function prepare(plan: Plan, userApp: UserApp | undefined): Promise<Prepared> {
  const machine = describeMachine();
  const workloads = new Map(plan.workloads.map((planned) => [planned.name, liveWorkload(planned, userApp)]));
  await checkOpenFiles(plan);
  if (userApp?.port && (await listeningAt(userApp.port)))
    throw new InputError(`Port ${userApp.port}, which your app needs, is already in use.`);

  const runtimes = await inOrder(
    plan.setups.map((setup) => setup.runtimeSpec),
    (spec) => provideRuntime(parseRuntime(spec), say),
  );
  const builtIn = Object.entries(plan.apps).filter(([, app]) => app.source !== USER_APP);
  const apps = await inOrder(
    builtIn.map(([id]) => id),
    (id) => installApp(must(plan.apps[id], id), say),
  );

  const records: RunRecord[] = [];
  const targets = new Map<string, Target>();
  const outsideEngines = new Map<string, string>();
  const folderFor = userApp && userFolders(userApp, say);
  for (const setup of plan.setups) {
    const fail = ({ message }: SetupError): number =>
      records.push({
        type: "failure",
        setup: setup.id,
        workload: null,
        phase: "install",
        code: "install",
        reason: message,
      });
    const [runtime, app] = [must(runtimes.get(setup.runtimeSpec), "runtime"), apps.get(setup.app)];
    const only = app && catalogApp(must(plan.apps[setup.app], setup.app).source).harness.only;
    if (runtime instanceof SetupError) fail(runtime);
    else if (only && only !== runtime.kind)
      records.push({
        type: "unsupported",
        setup: setup.id,
        reason: `${setup.app} runs only on ${only === "bun" ? "Bun" : "Node"}.`,
      });
    else if (app instanceof SetupError) fail(app);
    else if (app) {
      targets.set(setup.id, builtInTarget(setup, runtime, app));
      const note = enginesNote(app, runtime);
      if (note) outsideEngines.set(setup.id, note);
    } else {
      const folder = await must(folderFor, "app")(runtime).catch(orProblem);
      if (folder instanceof SetupError) fail(folder);
      else targets.set(setup.id, userTarget(setup, runtime, must(userApp, "app"), folder));
    }
  }

  const { generator: generatorName, pipelining, startupRounds } = plan.settings;
  const needs = (isUsed: boolean): boolean => isUsed && targets.size > 0;
  const hyperfine = needs(startupRounds > 0) ? await provideTool(HYPERFINE, say) : null;
  const ohaTool = needs(plan.groups.length > 0 && generatorName === "oha") ? await provideTool(OHA, say) : null;
  const autocannon = needs(plan.groups.length > 0 && generatorName === "autocannon")
    ? await provideAutocannon(pipelining, say)
    : null;
  const generator = ohaTool ? oha(ohaTool.path, machine.cores.generatorThreads) : (autocannon?.generator ?? null);

  const environment: Environment = {
    startedAt: new Date().toISOString(),
    harness: manifest.version,
    machine,
    tools: Object.fromEntries(
      [ohaTool, autocannon, hyperfine].flatMap((tool) => (tool ? [[tool.name, tool.version]] : [])),
    ),
    runtimes: Object.fromEntries(successes(runtimes)),
    apps: Object.fromEntries([
      ...successes(apps).map(([id, app]) => [id, app.facts]),
      ...(userApp ? [[USER_APP, userAppFacts(userApp)]] : []),
    ]),
  };
  const bench = { plan, cores: machine.cores, targets, workloads, generator, hyperfinePath: hyperfine?.path ?? null };
  return { bench, environment, records, outsideEngines };
}
