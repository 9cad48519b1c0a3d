// Measures two warm servers both ways, by turns and alone in alternating 1 s windows, and prints the two ratios.
import { mean } from "simple-statistics";
import { estimate, toRatio } from "../harness/analyse/statistics.ts";
import { Arguments } from "../harness/cli/arguments.ts";
import { prepare } from "../harness/cli/prepare.ts";
import { readSettings } from "../harness/cli/settings.ts";
import { checkApp } from "../harness/measure/check.ts";
import { History } from "../harness/measure/history.ts";
import { Runner, withWarmRunners } from "../harness/measure/runner.ts";
import { storedStep } from "../harness/measure/schedule.ts";
import { takeTurns } from "../harness/measure/turns.ts";
import { loadAlone, rateOf } from "../harness/measure/window.ts";
import { compareLayout } from "../harness/plan/matrix.ts";
import { FORMAT, must, type Plan } from "../harness/plan/plan.ts";
import { parseSetup } from "../harness/plan/setups.ts";
import { chooseWorkloads, WORKLOADS } from "../harness/plan/workloads.ts";
import { platform } from "../harness/platform/index.ts";
import type { Window } from "../harness/store/records.ts";

const PROCESSES = 2;
const BLOCKS = 6;
const WINDOW_MS = 1000;

const [workload = "", ...setups] = process.argv.slice(2);
const settings = readSettings(new Arguments({}, []), { minRounds: 1, maxRounds: 1, durationMs: WINDOW_MS });
const plan: Plan = {
  format: FORMAT,
  command: "compare",
  argv: [],
  settings,
  ...compareLayout(setups.map(parseSetup), chooseWorkloads([workload], WORKLOADS)),
};
const { bench } = await prepare(plan, undefined);
platform.pinSelf(bench.cores.generator);
const history = new History(plan, [storedStep("check", await checkApp(bench, [...bench.targets.values()], new Map()))]);

const logs = { turns: [] as number[], alone: [] as number[] };
const logRatio = (windows: (Window | undefined)[]): number =>
  Math.log(rateOf(must(windows[1], "window")) / rateOf(must(windows[0], "window")));

for (let launch = 0; launch < PROCESSES; launch++) {
  const runners = must(plan.groups[0], "group").map((slot) => new Runner(bench, slot, []));
  await withWarmRunners(runners, history, async () => {
    for (let block = 0; block < BLOCKS; block++) {
      const alone: number[] = [];
      for (const order of [
        [0, 1],
        [1, 0],
        [0, 1],
        [1, 0],
      ]) {
        const windows: (Window | undefined)[] = [];
        for (const at of order)
          windows[at] = await runners[at]?.with(workload, (cell) => loadAlone(bench, cell, WINDOW_MS));
        alone.push(logRatio(windows));
      }
      logs.alone.push(mean(alone));
      const settles = await takeTurns(
        bench,
        runners.map((runner) => must(runner.cells.get(workload), "cell")),
        WINDOW_MS,
      );
      const windows: (Window | undefined)[] = [];
      for (const [at, runner] of runners.entries())
        windows[at] = await runner.with(workload, must(settles[at], "window"));
      logs.turns.push(logRatio(windows));
    }
  });
}

function show(values: number[]): string {
  const { ratio, low, high } = toRatio(estimate(values, 0.95));
  return `${ratio.toFixed(3)} (${low?.toFixed(3)} to ${high?.toFixed(3)})`;
}

const bias = logs.turns.map((log, block) => log - (logs.alone[block] ?? 0));
console.log(
  `${setups.join(" -> ")}, ${workload}: turns ${show(logs.turns)}, alone ${show(logs.alone)}, turns over alone ${show(bias)}`,
);
process.exit(0);
