import { sum } from "simple-statistics";
import { groupsInRound, orderInRound } from "../plan/groups.ts";
import { type CellKey, type Plan, plannedCells, type Slot, workloadsOf } from "../plan/plan.ts";
import { distinct } from "../plan/setups.ts";
import type { RunRecord } from "../store/records.ts";
import type { Bench } from "./bench.ts";
import type { History } from "./history.ts";
import { PROFILE_MS, profileCell } from "./profile.ts";
import { measurePilot, measureRound } from "./round.ts";
import { LATENCY_MS, steadyLatencyMs } from "./sizing.ts";
import { measureStartup, measureStartupFloor, runsPerRound } from "./startup.ts";
import { PACED_MS } from "./traffic.ts";
import { typicalWarmupMs } from "./warmup.ts";

/** The unit that is stored, and repeated if the machine slept through it. */
export interface Step {
  id: string;
  label: string;
  expectedMs: number;
  run(bench: Bench, runFolder: string): Promise<RunRecord[]>;
}

/** Typical costs on two cores, beyond the load itself. */
const LAUNCH_MS = 500;
const WARMUP_OVERHEAD = 1.12;
const WINDOW_OVERHEAD_MS = 70;
const RAMP_MS = 300;
const CONNECT_MS = 500;

export function expectedCheckMs(plan: Plan): number {
  return plan.setups.length * LAUNCH_MS;
}

function expectedProcessMs({ settings }: Plan, slot: Slot, heatMs: number): number {
  const warmupMs = settings.warmupMs ?? typicalWarmupMs(Math.min(3, workloadsOf(slot).length));
  return LAUNCH_MS + warmupMs * WARMUP_OVERHEAD + slot.heats.filter(Boolean).length * (heatMs + WINDOW_OVERHEAD_MS);
}

function liveSlots(slots: Slot[], history: History): Slot[] {
  return slots
    .map(({ setup, heats }) => ({
      setup,
      heats: heats.map((workload) => (workload && history.isLive({ setup, workload }) ? workload : null)),
    }))
    .filter((slot) => workloadsOf(slot).length > 0);
}

function slotOf({ setup, workload }: CellKey): Slot {
  return { setup, heats: [workload] };
}

export function pilotSteps(plan: Plan, history: History): Step[] {
  if (!plan.settings.trafficTests && !(plan.userApp && plan.settings.schedule === "turns")) return [];
  return plan.groups.flatMap((group, index) =>
    liveSlots(group, history).map((slot) => ({
      id: `pilot/${index}/${slot.setup}`,
      label: `Trial load on ${slot.setup}`,
      expectedMs: expectedProcessMs(plan, slot, 2 * (LATENCY_MS + RAMP_MS)),
      run: (bench) => measurePilot(bench, history, slot),
    })),
  );
}

/** One step for each group that takes turns, and one for each cell that is measured solo. */
export function roundSteps(plan: Plan, history: History, round: number): Step[] {
  const { durationMs, durationFixed, minRounds, maxRounds, trafficTests, latencyEvery } = plan.settings;
  const ordered = <T>(members: T[]): T[] => orderInRound(members, round, minRounds);
  const title = `Round ${round + 1} of ${minRounds === maxRounds ? "" : "at most "}${maxRounds}`;
  const trafficMs = trafficTests ? (durationFixed ? Math.min(10_000, durationMs) : PACED_MS) + CONNECT_MS : 0;
  const step = (id: string, label: string, schedule: "turns" | "solo", slots: Slot[]): Step => {
    const heatMs =
      durationMs +
      trafficMs +
      (schedule === "turns" && round % latencyEvery === 0 ? steadyLatencyMs(plan.settings) + RAMP_MS : 0);
    return {
      id,
      label: `${title}: ${label}`,
      expectedMs: sum(slots.map((slot) => expectedProcessMs(plan, slot, heatMs))),
      run: (bench) => measureRound(bench, history, { step: id, round, schedule, slots }),
    };
  };

  const inTurns: Step[] = [];
  const solo: CellKey[] = [];
  const groups = groupsInRound(plan, round);
  for (const [index, group] of groups.entries()) {
    const slots = liveSlots(group, history);
    if (history.schedule(slots.flatMap(workloadsOf)) === "solo") {
      solo.push(...slots.flatMap((slot) => workloadsOf(slot).map((workload) => ({ setup: slot.setup, workload }))));
    } else if (slots.length > 0) {
      const names = slots.length > 3 ? `${slots.length} servers` : slots.map((slot) => slot.setup).join(", ");
      const part = groups.length > 1 ? ` (group ${index + 1} of ${groups.length})` : "";
      inTurns.push(step(`round/${round}/${index}`, `${names} in turns${part}`, "turns", ordered(slots)));
    }
  }
  // By workload, so that the cells which are compared are measured close in time.
  const cells = plan.workloads.flatMap(({ name }) =>
    ordered(
      distinct(
        solo.filter((cell) => cell.workload === name),
        (cell) => cell.setup,
      ),
    ),
  );
  const soloSteps = cells.map((cell) =>
    step(`round/${round}/${cell.setup}/${cell.workload}`, `${cell.setup}, ${cell.workload}`, "solo", [slotOf(cell)]),
  );
  return [...ordered(inTurns), ...soloSteps];
}

/** The launches are spread over rounds in changing order, so that drift falls on every setup alike. */
export function startupSteps(plan: Plan, history: History): Step[] {
  const rounds = plan.settings.startupRounds;
  if (rounds === 0 || !plan.setups.some(({ id }) => history.canRun(id))) return [];
  const steps = Array.from(
    { length: rounds },
    (_, round): Step => ({
      id: `startup/${round}`,
      label: `Startup, round ${round + 1} of ${rounds}`,
      expectedMs: plan.setups.filter(({ id }) => history.canRun(id)).length * runsPerRound(rounds) * LAUNCH_MS * 0.8,
      async run(bench) {
        const records: RunRecord[] = [];
        for (const { id } of orderInRound(plan.setups, round, rounds)) {
          const workload = history.startupWorkload(id);
          if (workload)
            records.push(await measureStartup(bench, { setup: id, workload }, round, history.stubborn.has(id)));
        }
        return records;
      },
    }),
  );
  return [
    { id: "startup/floor", label: "Startup, the method's own cost", expectedMs: 200, run: measureStartupFloor },
    ...steps,
  ];
}

export function profileSteps(plan: Plan, history: History): Step[] {
  if (!plan.settings.profile) return [];
  // The adapter's grid is large, and its first body shows where the time goes.
  const firstBody = plan.workloads[0]?.bodyBytes;
  const wanted = plan.workloads
    .filter((workload) => plan.command !== "adapter" || workload.bodyBytes === firstBody)
    .map(({ name }) => name);
  return plannedCells(plan)
    .filter((cell) => wanted.includes(cell.workload) && history.isLive(cell))
    .map((cell) => ({
      id: `profile/${cell.setup}/${cell.workload}`,
      label: `Profiling ${cell.setup}, ${cell.workload}`,
      expectedMs: expectedProcessMs(plan, slotOf(cell), PROFILE_MS + 500),
      run: async (bench, runFolder) => [await profileCell(bench, history, cell, runFolder)],
    }));
}

/** Every step of a run that takes `rounds` rounds, as far as can be told from its history. */
export function allSteps(plan: Plan, history: History, rounds: number): Step[] {
  const load = Array.from({ length: rounds }, (_, round) => roundSteps(plan, history, round)).flat();
  return [...pilotSteps(plan, history), ...load, ...startupSteps(plan, history), ...profileSteps(plan, history)];
}
