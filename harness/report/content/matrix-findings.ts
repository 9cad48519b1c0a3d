import { max, min, mode } from "simple-statistics";
import type { Comparison } from "../../analyse/comparisons.ts";
import { counted, formatList, formatMs, formatRatio } from "../format.ts";
import { ratioPhrase } from "./ratios.ts";
import type { View } from "./view.ts";

function runtimeFindings(view: View): string[] {
  const all = view.summary.comparisons.filter((one) => one.kind === "runtime" && one.metric === "throughput");
  if (all.length === 0) return [];
  const usual = mode(all.map((one) => view.runtimes.indexOf(view.setup(one.baselineId).runtime)));
  const fromUsual = all.filter((one) => view.setup(one.baselineId).runtime === view.runtimes[usual]);
  return [...Map.groupBy(fromUsual, (one) => view.setup(one.candidateId).runtime)].map(([runtime, some]) => {
    const changes = some.filter((one) => one.confirmed);
    const [faster = 0, slower = 0] = ["faster", "slower"].map(
      (verdict) => changes.filter((one) => one.verdict === verdict).length,
    );
    const same = some.filter((one) => one.verdict === "same").length;
    const tally = Object.entries({
      faster,
      slower,
      "the same": same,
      unsure: some.length - faster - slower - same,
    }).filter(([, count]) => count > 0);
    const [largest] = changes.toSorted((a, b) => Math.abs(Math.log(b.ratio)) - Math.abs(Math.log(a.ratio)));
    const extreme = largest
      ? ` The largest change is ${view.setup(largest.candidateId).app} on ${largest.workload}: ${ratioPhrase(largest)}.`
      : "";
    return `Against ${view.runtimes[usual]}, ${runtime} is ${formatList(tally.map(([word, count]) => `${word} in ${count}`))} of ${counted(some.length, "cell")}.${extreme}`;
  });
}

function layerFindings(view: View, kind: Comparison["kind"]): string[] {
  const sound = view.summary.comparisons.filter(
    (one) => one.kind === kind && one.metric === "throughput" && one.rounds > 1 && !one.bound,
  );
  return [...Map.groupBy(sound, (one) => view.setup(one.candidateId).app)].map(([app, some]) => {
    const range = [min, max].map((end) => `${formatRatio(end(some.map((one) => one.ratio)))}×`).join(" to ");
    const base = view.setup(some[0]?.baselineId ?? "").app;
    const slower = some.filter((one) => one.confirmed && one.verdict === "slower").length;
    return `${app} has ${range} the throughput of ${base}, and is slower in ${slower} of ${counted(some.length, "cell")}.`;
  });
}

function leaderFindings(view: View): string[] {
  const workload = view.workloads.at(-1);
  const bare = ["node-http", "bun-serve"];
  return view.summary.rankings
    .filter(
      (ranking) =>
        ranking.workload === workload && view.runtimes.slice(-2).includes(ranking.runtime ?? "") && !view.summary.parts,
    )
    .flatMap(({ runtime, metric, tiers }) => {
      const [leaders, next] = tiers
        .map((tier) => tier.map((setup) => view.setup(setup).app).filter((app) => !bare.includes(app)))
        .filter((tier) => tier.length > 0);
      const by = metric === "throughput" ? "" : ", by CPU per request";
      return leaders && next
        ? [
            `On ${runtime}, ${formatList(leaders)} ${leaders.length > 1 ? "tie to lead" : "leads"} the frameworks on ${workload}${by}.`,
          ]
        : [];
    });
}

function startupFindings({ summary }: View): string[] {
  const timed = summary.startup.filter((entry) => entry.status === "ok").sort((a, b) => a.medianMs - b.medianMs);
  const [first, last] = [timed[0], timed.at(-1)];
  if (!first || !last) return [];
  if (first === last) return [`${first.setup} starts in ${formatMs(first.medianMs)}.`];
  return [
    `Startup takes from ${formatMs(first.medianMs)} (${first.setup}) to ${formatMs(last.medianMs)} (${last.setup}).`,
  ];
}

export function matrixFindings(view: View): string[] {
  return [
    ...runtimeFindings(view),
    ...leaderFindings(view),
    ...layerFindings(view, "engine"),
    ...layerFindings(view, "version"),
    ...startupFindings(view),
  ];
}
