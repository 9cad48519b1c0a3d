// Checks the harness against its own targets, on Linux. Usage: bun bench/targets.ts [PART...] [--out DIR]
import { join } from "node:path";
import { parseArgs } from "node:util";
import { max, mean, median } from "simple-statistics";
import type { Comparison } from "../harness/analyse/comparisons.ts";
import { endGroup, startOwned } from "../harness/platform/children.ts";
import { describeMachine } from "../harness/store/environment.ts";
import { runCommand } from "../harness/tools/command.ts";
import { type Driven, drive, HARNESS, runParts } from "./drive.ts";

const { positionals, values } = parseArgs({ allowPositionals: true, options: { out: { type: "string" } } });

const SAME = ["compare", "hono:node@24", "hono:node@24", "--workloads", "post"];
const MORE_WORK = [
  "compare",
  "app:node@24",
  "app:node@24 --conditions=more-work",
  "--entry",
  join(import.meta.dir, "work-server.cjs"),
];
const REAL = [
  ["json", "express5:node@22", "express5:node@24"],
  ["post", "hono:node@24", "hono:bun"],
];
const REAL_COMPARES = REAL.map(([workload = "", ...setups]) => ["compare", ...setups, "--workloads", workload]);

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
const width = ({ low, high }: Comparison): number => Math.sqrt((high ?? Number.NaN) / (low ?? Number.NaN)) - 1;

function line({ summary, seconds, decisive }: Driven): string {
  const shown = summary.comparisons.filter((one) => one.metric === "throughput" || one === decisive);
  const verdicts = shown.map((one) => `${one.metric} ${one.ratio.toFixed(3)} ±${percent(width(one))} ${one.verdict}`);
  return `${decisive.baseline} -> ${decisive.candidate}: ${verdicts.join(", ")}; ${decisive.rounds} rounds, ${seconds.toFixed(0)} s ${summary.warnings.map(({ code }) => code)}`;
}

function ownCost(runs: Driven[]): string {
  const cpus = [...new Set(runs.flatMap(({ own }) => own.cpus))].join(" ");
  const peakMb = max(runs.map(({ own }) => own.peakBytes)) / 1e6;
  return `Own cost: ${percent(median(runs.map(({ own }) => own.cpuShare)))} of a core, at most ${peakMb.toFixed(0)} MB, on CPU ${cpus} (server on ${runs[0]?.summary.machine.cores.server})`;
}

async function repeat(args: string[], times: number): Promise<Driven[]> {
  const runs: Driven[] = [];
  for (let count = 0; count < times; count++) {
    runs.push(await drive(args));
    console.log(`  ${line(runs[count] as Driven)}`);
  }
  const verdicts = [...Map.groupBy(runs, ({ decisive }) => decisive.verdict)].map(
    ([verdict, some]) => `${some.length} ${verdict}`,
  );
  const [widths, seconds] = [runs.map(({ decisive }) => width(decisive)), runs.map((run) => run.seconds)];
  console.log(
    `${verdicts.join(", ")}; interval ±${percent(median(widths))} (widest ±${percent(max(widths))}); ${median(seconds).toFixed(0)} s (longest ${max(seconds).toFixed(0)} s)`,
  );
  return runs;
}

/** The time to a given precision is proportional to the variance of a round times the time that a round takes. */
function costOfPrecision(runs: Driven[]): number {
  const variance = mean(runs.map(({ decisive }) => (decisive.spread ?? Number.NaN) ** 2));
  const roundSeconds = mean(runs.map(({ seconds, decisive }) => seconds / decisive.rounds));
  console.log(
    `${runs[0]?.summary.settings.schedule}: spread ${percent(Math.sqrt(variance))} at ${roundSeconds.toFixed(1)} s a round`,
  );
  return variance * roundSeconds;
}

const BUSY_LOOP = `for (;;) {
  for (const end = Date.now() + 300 + Math.random() * 2700; Date.now() < end; );
  await Bun.sleep(300 + Math.random() * 2700);
}`;

const PARTS: Record<string, () => Promise<void>> = {
  async bias() {
    for (const args of REAL)
      console.log((await runCommand([process.execPath, join(import.meta.dir, "bias.ts"), ...args])).trim());
  },
  async compare() {
    for (const args of REAL_COMPARES) console.log(line(await drive(args)));
  },
  async same() {
    const turns = await repeat(SAME, 20);
    console.log(ownCost(turns));
    const solo = await drive([...SAME, "--schedule", "solo", "--warmup", "4s", "--duration", "10s", "--rounds", "6"]);
    console.log(
      `Time to the same precision, solo over turns: ${(costOfPrecision([solo]) / costOfPrecision(turns)).toFixed(0)}×`,
    );
  },
  async slower() {
    await repeat(MORE_WORK, 10);
  },
  async busy() {
    const loop = startOwned(describeMachine().cores.server, () =>
      Bun.spawn([process.execPath, "-e", BUSY_LOOP], { detached: true }),
    );
    for (const args of [SAME, MORE_WORK, ...REAL_COMPARES]) console.log(line(await drive([...args, "--rounds", "5"])));
    endGroup(loop.pid);
  },
  async all() {
    const dryRun = JSON.parse(await runCommand([...HARNESS, "all", "--dry-run", "--json"]));
    const run = await drive(["all"], values.out);
    const widths = run.summary.comparisons.filter(({ metric }) => metric === "throughput").map(width);
    console.log(
      `${(run.seconds / 60).toFixed(1)} min (--dry-run said ${(dryRun.expectedSeconds / 60).toFixed(1)}); median interval ±${percent(median(widths))} over ${widths.length} throughput ratios`,
    );
    console.log(ownCost([run]));
  },
};

await runParts(PARTS, positionals);
