import { median } from "simple-statistics";
import { acceptsSingly } from "../../runtimes/identify.ts";
import { History } from "../measure/history.ts";
import type { Limit } from "../measure/limit.ts";
import { responsesToAccept } from "../measure/sizing.ts";
import { must, setupOf, USER_APP } from "../plan/plan.ts";
import { distinct } from "../plan/setups.ts";
import type { Machine } from "../store/environment.ts";
import { type RecordOf, recordsOf } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";
import { type LoadSample, total } from "./samples.ts";

export interface Warning {
  code: string;
  message: string;
}

const OTHER_LOAD = 0.1;
const GROWTH_BYTES = 150 * 1024 * 1024;

export function noticeWarnings(notices: RecordOf<"notice">[]): Warning[] {
  return distinct(notices, ({ code, message }) => code + message).map(({ code, message }) => ({ code, message }));
}

/** A clock that ticks in steps of 10 ms or a second says nothing about a window of a few ticks. */
export function isCpuMeasurable({ cpuResolutionMs }: Machine, samples: Pick<LoadSample, "windows">[]): boolean {
  return samples.every(({ windows }) => total(windows, "cpuMs") > 10 * cpuResolutionMs);
}

function roundsWhere(samples: LoadSample[], test: (sample: LoadSample) => boolean): string | null {
  const rounds = [...new Set(samples.filter(test).map((sample) => sample.round + 1))];
  return rounds.length === 0 ? null : `round${rounds.length > 1 ? "s" : ""} ${rounds.join(", ")}`;
}

function hadOtherLoad({ windows }: LoadSample): boolean {
  return median(windows.map(({ usage }) => usage.otherLoad ?? 0)) > OTHER_LOAD;
}

function present(candidates: [code: string, message: string | null | false][]): Warning[] {
  return candidates.flatMap(([code, message]) => (message ? [{ code, message }] : []));
}

function leftMostUnaccepted({ plan, environment }: Run, { setup, connections, windows }: LoadSample): boolean {
  const runtime = environment.runtimes[setupOf(plan, setup).runtimeSpec];
  return (
    runtime !== undefined &&
    acceptsSingly(runtime) &&
    windows.some(({ responses }) => responses < responsesToAccept(connections / 2))
  );
}

export function cellWarnings(run: Run, samples: LoadSample[], limit: Limit): Warning[] {
  const { plan, environment } = run;

  const { connections, schedule } = must(samples[0], "sample");
  const unsettled = roundsWhere(samples, (sample) => sample.warmup.settled === false);
  const disturbed = roundsWhere(samples, hadOtherLoad);
  const isGrowing = samples.some(
    ({ rss }) =>
      rss.peakBytes - rss.warmBytes > Math.max(GROWTH_BYTES, 0.1 * rss.warmBytes) ||
      rss.peakBytes - rss.idleBytes > 6 * GROWTH_BYTES,
  );
  const isShort = samples.some(
    (sample) => total(sample.windows, "responses") < Math.max(20, schedule === "turns" ? 5 * connections : 0),
  );
  const isThin = samples.every((sample) => total(sample.alone, "responses") < 100);
  const pausedWhileWaiting = limit === "waiting" && schedule === "turns" && plan.userApp !== undefined;
  return present([
    [
      "generator-limited",
      limit === "generator" && "The generator was at its limit, so the rate is a floor. CPU per request still holds.",
    ],
    [
      "waiting",
      limit === "waiting" &&
        "The server's core was partly idle, so the rate reflects waiting and the number of connections, not CPU.",
    ],
    [
      "waiting-in-turns",
      pausedWhileWaiting &&
        "The server waits, and its timers ran on while it was paused, so the rate is too high. Use --schedule solo.",
    ],
    [
      "not-settled",
      unsettled && `The rate had not settled when the warm-up reached its cap, in ${unsettled}. Try a longer --warmup.`,
    ],
    ["other-load", disturbed && `Something else used the cores in ${disturbed}. Those rounds are kept.`],
    ["memory-growth", isGrowing && "Memory kept growing under load, which may be a leak."],
    [
      "short-window",
      isShort && "A window held few responses against those in flight, so the rate is rough. Try a longer --duration.",
    ],
    ["thin-latency", isThin && "Each latency window held under 100 responses, so p99 is close to the maximum."],
    [
      "fewer-connections",
      connections < plan.settings.connections &&
        `Measured with ${connections} connections, since requests are slow or large. --connections overrides that.`,
    ],
    [
      "slow-accept",
      plan.settings.connectionsFixed &&
        limit !== "waiting" &&
        samples.some((sample) => leftMostUnaccepted(run, sample)) &&
        `A busy Node 20 or later accepts connections so slowly that most of the ${connections} were probably still waiting when a window ended. The rate is that of fewer.`,
    ],
    [
      "coarse-cpu",
      !isCpuMeasurable(environment.machine, samples) &&
        "This system's CPU clock is too coarse for these windows: CPU per request and what limited the rate are unknown.",
    ],
  ]);
}

const SEPARATION: Record<Machine["cores"]["separation"], string | null> = {
  cores: null,
  threads: "Server and generator run on two threads of one physical core, and slow each other.",
  shared:
    "There is one usable core, which server and generator share. Rates include the generator's cost, so throughput ratios lie too close to 1; CPU per request is the better guide.",
  unpinned:
    "Processes cannot be pinned to cores on this system, so the server may use several, and other load goes unnoticed.",
};

export function machineWarnings({ cores, cpuQuotaCores }: Machine): Warning[] {
  const needed = Math.max(2, cores.server.length + cores.generator.length);
  return present([
    [`cores-${cores.separation}`, SEPARATION[cores.separation]],
    [
      "cpu-quota",
      cpuQuotaCores !== null &&
        cpuQuotaCores < needed &&
        `A CPU quota of ${cpuQuotaCores.toFixed(2)} cores is below the ${needed} that server and generator use, so both get throttled.`,
    ],
  ]);
}

export function runWarnings(run: Run, isComplete: boolean): Warning[] {
  const { plan, environment, steps } = run;
  const nodes = Object.entries(environment.runtimes).filter(([, runtime]) => runtime.kind === "node");
  const origins = [...Map.groupBy(nodes, ([, runtime]) => runtime.origin)].map(
    ([origin, list]) => `${origin}: ${list.map(([name]) => name).join(", ")}`,
  );
  const retrofitted = nodes
    .filter(([, runtime]) => Number.parseInt(runtime.version, 10) < 20 && acceptsSingly(runtime))
    .map(([name, { libuv }]) => `${name} (libuv ${libuv})`);
  const disturbed = roundsWhere(recordsOf(steps, "load"), hadOtherLoad);
  const history = new History(plan, steps);
  const waiting =
    plan.settings.schedule === "turns"
      ? plan.workloads.map(({ name }) => name).filter((name) => history.waits(name))
      : [];
  return [
    ...present([
      ["partial", !isComplete && "This run is partial: it was not finished. `resume` goes on with it."],
      [
        "mixed-origins",
        origins.length > 1 &&
          `The Node binaries come from different builders (${origins.join("; ")}). Builds of one version can differ by several percent.`,
      ],
      [
        "newer-libuv",
        plan.settings.trafficTests &&
          retrofitted.length > 0 &&
          `This build of ${retrofitted.join(", ")} accepts new connections one at a time, as Node 20 does. Builds on libuv 1.44 accept them all at once, and this run cannot show what losing that costs.`,
      ],
      [
        "other-load",
        disturbed &&
          `Other load on the machine took more than ${OTHER_LOAD * 100}% of a core in ${disturbed}. No round was dropped.`,
      ],
      [
        "solo-schedule",
        waiting.length > 0 &&
          `Measured solo, not in turns, since the ${USER_APP} waits (on a timer or I/O) and pauses would hide that: ${waiting.join(", ")}.`,
      ],
    ]),
    ...machineWarnings(environment.machine),
    ...noticeWarnings(recordsOf(steps, "notice").filter((notice) => !notice.setup)),
  ];
}
