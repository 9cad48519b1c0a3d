import { type CellKey, must, type Schedule, type Slot } from "../plan/plan.ts";
import type { RunRecord, SoloWindow, Window } from "../store/records.ts";
import type { Bench } from "./bench.ts";
import type { History } from "./history.ts";
import { Runner, withWarmRunners } from "./runner.ts";
import { LATENCY_MS, latencyWindowMs, openingWouldShow, type Pace, windowMsFor } from "./sizing.ts";
import { BURST, connectUnderLoad, loadPaced } from "./traffic.ts";
import { takeTurns } from "./turns.ts";
import { type LiveCell, loadAlone, rateOf, splitIntoWindows } from "./window.ts";

/** A runner's part in one heat. */
interface Entry {
  runner: Runner;
  workload: string;
  warmBytes: number;
  windows: Window[];
  alone: SoloWindow[];
}

function paceOf({ runner, workload }: Entry, { connections }: LiveCell): Pace {
  return { connections, ratePerSecond: must(runner.rates.get(workload), "rate") };
}

/** Those of a heat, each with a known rate. A workload that the warm-up left out gets a short load first. */
async function entriesOf(bench: Bench, runners: Runner[], heat: number): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const runner of runners) {
    const workload = runner.slot.heats[heat];
    if (!workload) continue;
    if (!runner.rates.has(workload)) {
      await runner.check([workload]);
      await runner.exercise([workload], Math.max(LATENCY_MS, must(bench.generator, "generator").bootMs));
    }
    const server = runner.cells.get(workload)?.server;
    server?.resetPeakMemory();
    if (server) entries.push({ runner, workload, warmBytes: server.memory().rssBytes, windows: [], alone: [] });
  }
  return entries;
}

async function runAlone(bench: Bench, entry: Entry, totalMsAt: (pace: Pace) => number): Promise<void> {
  await entry.runner.with(entry.workload, async (cell) => {
    const pace = paceOf(entry, cell);
    for (const windowMs of splitIntoWindows(totalMsAt(pace))) {
      const window = await loadAlone(bench, cell, windowMs, { steadyLatency: openingWouldShow(pace, windowMs) });
      entry.alone.push(window);
      entry.runner.rates.set(entry.workload, rateOf(window));
    }
  });
}

function stillIn(entries: Entry[]): { entry: Entry; cell: LiveCell }[] {
  return entries.flatMap((entry) => {
    const cell = entry.runner.cells.get(entry.workload);
    return cell ? [{ entry, cell }] : [];
  });
}

async function runInTurns(bench: Bench, entries: Entry[], round: number): Promise<void> {
  const { settings } = bench.plan;
  if (round % settings.latencyEvery === 0) {
    for (const entry of entries) await runAlone(bench, entry, (pace) => latencyWindowMs(settings, pace));
  }
  const totalMs = windowMsFor(
    settings,
    stillIn(entries).map(({ entry, cell }) => paceOf(entry, cell)),
  );
  for (const windowMs of splitIntoWindows(totalMs)) {
    const live = stillIn(entries);
    if (live.length === 0) return;
    const settles = await takeTurns(
      bench,
      live.map(({ cell }) => cell),
      windowMs,
    );
    for (const [index, { entry }] of live.entries()) {
      await entry.runner.with(entry.workload, async () => entry.windows.push(await must(settles[index], "window")()));
    }
  }
}

async function runSolo(bench: Bench, entries: Entry[]): Promise<void> {
  for (const entry of entries) {
    await runAlone(bench, entry, (pace) => windowMsFor(bench.plan.settings, [pace]));
    entry.windows = entry.alone.map(({ latency: _, ...window }) => window);
  }
}

export interface Round {
  step: string;
  round: number;
  schedule: Schedule;
  slots: Slot[];
}

function heatsOf(slots: Slot[]): number[] {
  return [...(slots[0]?.heats.keys() ?? [])];
}

function loadRecord(entry: Entry, cell: LiveCell, { step, round, schedule }: Round, heat: number): RunRecord {
  const { runner, workload, windows, alone, warmBytes } = entry;
  return {
    type: "load",
    setup: runner.slot.setup,
    workload,
    round,
    heat: schedule === "turns" ? `${step}/${heat}` : null,
    schedule,
    connections: cell.connections,
    warmup: { loadMs: runner.warmup.loadMs, settled: runner.warmup.settled },
    windows,
    alone,
    rss: { idleBytes: runner.idleBytes, warmBytes, peakBytes: cell.server.memory().peakBytes },
  };
}

/** Measures each cell of some slots once, from fresh processes. */
export async function measureRound(bench: Bench, history: History, planned: Round): Promise<RunRecord[]> {
  const { round, schedule, slots } = planned;
  const records: RunRecord[] = [];
  const runners = slots.map((slot) => new Runner(bench, slot, records));
  const forEach = async (
    entries: Entry[],
    take: (entry: Entry, cell: LiveCell, key: CellKey & { round: number }) => Promise<RunRecord>,
  ): Promise<void> => {
    for (const entry of entries) {
      const key = { setup: entry.runner.slot.setup, workload: entry.workload, round };
      await entry.runner.with(entry.workload, async (cell) => records.push(await take(entry, cell, key)));
    }
  };
  await withWarmRunners(runners, history, async () => {
    const measured: Entry[] = [];
    for (const heat of heatsOf(slots)) {
      const entries = await entriesOf(bench, runners, heat);
      await (schedule === "turns" ? runInTurns(bench, entries, round) : runSolo(bench, entries));
      await forEach(entries, async (entry, cell) => {
        cell.server.checkListeners();
        return loadRecord(entry, cell, planned, heat);
      });
      measured.push(...entries);
    }
    if (!bench.plan.settings.trafficTests) return;
    // Each new kind of traffic can undo compiled code, at the cost of the next window. Closing connections does so most.
    await forEach(measured, async (_, cell, key) => {
      const ratePerSecond = history.equalRate(key);
      return { type: "paced", ...key, ratePerSecond, window: await loadPaced(bench, cell, ratePerSecond) };
    });
    await forEach(measured, async (entry, cell, key) => {
      const latency = await connectUnderLoad(bench, cell, paceOf(entry, cell));
      return { type: "connect", ...key, burst: BURST, latency };
    });
  });
  return records;
}

/** A trial of one process, which shows whether it waits and what rate it can sustain. Its figures are not results. */
export async function measurePilot(bench: Bench, history: History, slot: Slot): Promise<RunRecord[]> {
  const records: RunRecord[] = [];
  const runner = new Runner(bench, slot, records);
  await withWarmRunners([runner], history, async () => {
    for (const heat of heatsOf([slot])) {
      for (const entry of await entriesOf(bench, [runner], heat)) {
        await runAlone(bench, entry, (pace) => 2 * latencyWindowMs(bench.plan.settings, pace));
        const [window] = entry.alone;
        if (window) records.push({ type: "pilot", setup: slot.setup, workload: entry.workload, window });
      }
    }
  });
  return records;
}
