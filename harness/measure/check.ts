import { Failure, InputError } from "../errors.ts";
import { type Answer, StatusFailure } from "../launch/probe.ts";
import { Server } from "../launch/server.ts";
import type { Target } from "../launch/target.ts";
import { must, plannedCells, USER_APP } from "../plan/plan.ts";
import type { Workload } from "../plan/workloads.ts";
import type { RunRecord } from "../store/records.ts";
import { startCommand } from "../tools/command.ts";
import { differences } from "./agreement.ts";
import type { Bench } from "./bench.ts";
import { askChecked, checkServer } from "./expectation.ts";
import { connectionsFor } from "./sizing.ts";

interface Tried {
  answers: Answer[];
  /** The least that one request took. */
  probe: { cpuMs: number; tookMs: number };
}

async function tryWorkload(server: Server, workload: Workload, timeoutMs: number): Promise<Tried> {
  const tried: Tried = {
    answers: [(await checkServer(server, workload, timeoutMs)).first],
    probe: { cpuMs: Infinity, tookMs: Infinity },
  };
  for (let count = 0; count < 3; count++) {
    const [cpuBefore, startedAt] = [server.cpuMs(), performance.now()];
    tried.answers.push(await askChecked(server, workload, timeoutMs));
    tried.probe.tookMs = Math.min(tried.probe.tookMs, performance.now() - startedAt);
    tried.probe.cpuMs = Math.min(tried.probe.cpuMs, server.cpuMs() - cpuBefore);
  }
  return tried;
}

type Outcomes = Map<string, Tried | Failure>;

function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}

/** Starts a setup once for each environment that its workloads need, and tries them all. */
async function trySetup(bench: Bench, target: Target, records: RunRecord[]): Promise<Outcomes> {
  const { plan, cores } = bench;
  const planned =
    plan.groups.length > 0
      ? plannedCells(plan)
          .filter((cell) => cell.setup === target.setup.id)
          .map((cell) => cell.workload)
      : plan.workloads.map(({ name }) => name);
  const workloads = planned.map((name) => must(bench.workloads.get(name), name));
  const outcomes: Outcomes = new Map();
  for (const alike of Map.groupBy(workloads, (workload) => JSON.stringify(workload.env)).values()) {
    const { main, env } = must(alike[0], "workload");
    const server = await Server.start(target, cores.server, main.request, env, plan.settings).catch(asFailure);
    for (const workload of alike) {
      const outcome =
        server instanceof Failure
          ? server
          : await tryWorkload(server, workload, plan.settings.timeoutMs).catch((error) =>
              server.explain(asFailure(error)),
            );
      outcomes.set(workload.name, outcome);
    }
    if (server instanceof Server) records.push(...(await server.stop()));
  }
  return outcomes;
}

async function heapLimitBytes({ runtime, flags, cwd, env }: Target): Promise<number | null> {
  if (runtime.kind !== "node") return null;
  const script =
    'import("node:v8").then((v8) => { console.log(v8.getHeapStatistics().heap_size_limit); process.exit(); })';
  const { stdout } = await startCommand([runtime.path, ...flags, "-e", script], { cwd, env, timeoutMs: 10_000 })
    .outcome;
  return Number(stdout.trim().split("\n").at(-1)) || null;
}

/** A request that every runtime turns down in the same way is a mistake in the request. */
function refuseBadRequests(all: Outcomes[]): void {
  for (const [name, outcome] of all[0] ?? []) {
    const isRefused = (other: Tried | Failure | undefined): boolean =>
      other instanceof StatusFailure && other.status < 500 && other.status !== 429;
    if (outcome instanceof Failure && all.every((outcomes) => isRefused(outcomes.get(name)))) {
      throw new InputError(`${outcome.message}\nCorrect the request, or give its expected "status" in a config file.`);
    }
  }
}

/**
 * Starts each setup of one app and checks its answers, before any load. `outsideEngines` says why a setup might not be
 * expected to work: if it then fails it is unsupported, and if it works it gets a footnote.
 */
export async function checkApp(
  bench: Bench,
  targets: Target[],
  outsideEngines: Map<string, string>,
): Promise<RunRecord[]> {
  const { settings, command } = bench.plan;
  const records: RunRecord[] = [];
  const all: Outcomes[] = [];
  for (const target of targets) all.push(await trySetup(bench, target, records));
  const [first] = targets;
  const isOwn = first?.setup.app === USER_APP;
  if (isOwn) refuseBadRequests(all);
  // A second launch, after the others, shows what changes with the process or the clock and not with the runtime.
  const baselineStarted = [...(all[0]?.values() ?? [])].some((outcome) => !(outcome instanceof Failure));
  const again = isOwn && baselineStarted && targets.length > 1 ? await trySetup(bench, first, records) : undefined;

  for (const [index, target] of targets.entries()) {
    const setup = target.setup.id;
    const outcomes = [...must(all[index], "outcomes")];
    const excuse = outsideEngines.get(setup);
    const failures = outcomes.flatMap(([, outcome]) => (outcome instanceof Failure ? [outcome] : []));
    if (excuse && failures[0]) {
      const error =
        /^.*Error\b.*$/m
          .exec(failures[0].message)?.[0]
          .replace(/ \/\S+/g, " …")
          .slice(0, 160) ?? failures[0].message.split("\n")[0];
      records.push({ type: "unsupported", setup, reason: `${excuse}, and it does not work there: ${error}` });
      continue;
    }
    if (excuse)
      records.push({
        type: "notice",
        setup,
        code: "outside-engines",
        message: `${excuse}. It answers correctly, so it was measured.`,
      });
    if (command === "upgrade") records.push({ type: "facts", setup, heapLimitBytes: await heapLimitBytes(target) });
    for (const [workload, outcome] of outcomes) {
      if (outcome instanceof Failure) {
        records.push({ type: "failure", setup, workload, phase: "check", code: outcome.code, reason: outcome.message });
        continue;
      }
      const baseline = [all[0], again]
        .map((tried) => tried?.get(workload))
        .flatMap((tried) => (tried && !(tried instanceof Failure) ? tried.answers : []));
      const bodyBytes = bench.workloads.get(workload)?.main.request.body?.length ?? 0;
      const connections = connectionsFor(settings, bodyBytes, outcome.probe);
      records.push({
        type: "check",
        setup,
        workload,
        status: must(outcome.answers[0], "answer").status,
        connections,
        requestTimeoutMs: settings.timeoutMs + 3 * connections * outcome.probe.cpuMs,
        differences:
          index > 0 && baseline.length > 0 ? differences(baseline, outcome.answers).map(target.redact) : null,
      });
    }
  }
  return records;
}
