import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Comparison } from "../harness/analyse/comparisons.ts";
import { type Summary, summarise } from "../harness/analyse/summary.ts";
import { must } from "../harness/plan/plan.ts";
import { machineText } from "../harness/report/content/about.ts";
import { ratioPhrase, verdictText } from "../harness/report/content/ratios.ts";
import { markdownRows } from "../harness/report/render/markdown.ts";
import { readRun } from "../harness/store/run-folder.ts";

export const REFERENCE: string = join(import.meta.dir, "../results/reference");

export function referenceRuns(): Map<string, Summary> {
  return new Map(
    readdirSync(REFERENCE)
      .sort()
      .map((name) => [name, summarise(readRun(join(REFERENCE, name)))]),
  );
}

const HEADLINES: [text: string, run: string, baseline: string, candidate: string, workload: string][] = [
  ["Express 5: Node 24 over Node 18, GET", "upgrade", "express5:node@18", "express5:node@24", "json"],
  ["Hono: Node 26 over Node 18, GET", "upgrade", "hono:node@18", "hono:node@26", "json"],
  ["NestJS over plain Express 5, Node 24, GET", "all", "express5:node@24", "nest-express:node@24", "json"],
  ["Hono on Bun.serve over Hono on Node 24, POST", "adapter", "hono:node@24", "hono:bun", "post"],
  ["Hono's adapter 1 over adapter 2, Node 24, POST", "adapter", "hono:node@24", "hono-adapter-v1:node@24", "post"],
  ["Hono with bodyLimit over without, Node 24", "adapter", "hono:node@24", "hono:node@24", "post-body-limit"],
];

/** The README with the part between its two markers made afresh from the reference runs. */
export function withHeadlines(readme: string, runs: Map<string, Summary>): string {
  const named = (run: string): Summary => must(runs.get(run), `reference run of ${run}`);
  const rows = HEADLINES.map(([text, run, baseline, candidate, workload]) => {
    const isIt = (one: Comparison): boolean =>
      one.metric === "throughput" &&
      one.baseline === baseline &&
      one.candidate === candidate &&
      one.workload === workload;
    const found = must(named(run).comparisons.find(isIt), text);
    return [text, ratioPhrase(found), verdictText(found)];
  });
  const links = [...runs.keys()].map((name) => `[\`${name}\`](results/reference/${name}/report.md)`).join(", ");
  const section = [
    markdownRows({ head: ["Throughput", "Ratio (95% interval)", "Verdict"], rows }),
    "![Speed-up of four apps from Node 18 to 26, on GET](results/reference/upgrade/charts/speed-up-json.svg)",
    `Measured on ${machineText(named("all").machine)}. Full reports: ${links}.`,
  ].join("\n\n");
  return readme.replace(/(?<=<!-- generated -->\n).*(?=<!-- end -->)/s, () => `${section}\n`);
}
