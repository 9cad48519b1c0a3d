import type { Comparison, Metric } from "../../analyse/comparisons.ts";
import type { Compatibility } from "../../analyse/upgrade.ts";
import { USER_APP } from "../../plan/plan.ts";
import { formatList, formatMib, formatPercent } from "../format.ts";
import { comparisonPhrase, METRIC_NAMES, ratioPhrase } from "./ratios.ts";
import type { View } from "./view.ts";

const BESIDES: Metric[] = [
  "equalTrafficCpu",
  "equalTrafficP50",
  "equalTrafficP99",
  "newConnection",
  "rssIdle",
  "rssPeak",
];

/** Memory creeps up with most versions. A loss in one of these is worth a sentence wherever on a ladder it comes. */
const OF_SPEED: Metric[] = ["throughput", "cpuPerRequest", ...BESIDES.filter((metric) => !metric.startsWith("rss"))];

function versionName(view: View, setup: string): string {
  const { runtime, runtimeVersion } = view.setup(setup);
  const kind = view.summary.runtimes[runtime]?.kind;
  return kind ? `${kind === "bun" ? "Bun" : "Node"} ${runtimeVersion}` : runtime;
}

function worksSentence(view: View, { setup, baseline, works, differences, newWarnings }: Compatibility): string {
  const { app } = view.setup(setup);
  const [name, version] = [app === USER_APP ? "The app" : app, versionName(view, setup)];
  const problem = view.summary.cells.find((cell) => cell.setup === setup && cell.status !== "ok");
  const reason = problem && problem.status !== "ok" ? problem.reason.split("\n")[0] : "";
  if (works === false) return `${name} does not work on ${version}: ${reason}`;
  if (works === null) return `${name} could not be measured on ${version}: ${reason}`;
  const from = versionName(view, baseline ?? setup);
  const differing = differences?.map(({ workload, parts }) => `${workload} in ${formatList(parts)}`);
  const agreement = !differing
    ? ""
    : differing.length === 0
      ? `, and its responses agree with those on ${from}`
      : `, but its responses differ from those on ${from}: ${differing.join("; ")}`;
  const warnings = newWarnings.length === 0 ? "It prints no new warnings." : `New warnings: ${newWarnings.join("; ")}`;
  return `${name} works on ${version}${agreement}. ${warnings}`;
}

/** The version on a ladder that brings over half of a change, wherever in their intervals the ratios lie. */
function mainStep(view: View, whole: Comparison): string {
  const { app, runtime } = view.setup(whole.candidateId);
  const later = view.runtimes.slice(1, view.runtimes.indexOf(runtime) + 1);
  if (!whole.confirmed || later.length < 2) return "";
  const rungs = later.map((one) => view.comparison(`${app}:${one}`, whole.workload, "throughput"));
  const at = rungs.findIndex((to, at) => {
    const from = at === 0 ? { low: 1, high: 1 } : rungs[at - 1];
    if (!from?.low || !from.high || !to?.low || !to.high) return false;
    return [to.low / from.high, to.high / from.low].every((step) => Math.log(step) / Math.log(whole.ratio) > 0.5);
  });
  return at < 0 ? "" : ` Most of that comes with ${later[at]}.`;
}

function loadSentence(view: View, setup: string, workload: string, isBrief: boolean): string[] {
  const found = (metrics: Metric[]): Comparison[] =>
    metrics.flatMap((metric) => view.comparison(setup, workload, metric) ?? []);
  const [throughput] = found(["throughput"]);
  if (!throughput) return [];
  const main = found(isBrief && !throughput.bound ? ["throughput"] : ["throughput", "cpuPerRequest"]).map(
    comparisonPhrase,
  );
  const changed = found(BESIDES)
    .filter((one) => one.confirmed && (!isBrief || one.verdict === "slower"))
    .filter(({ metric }) => metric !== "rssIdle" || workload === view.workloads[0]);
  const list = (verdict: string, lead: string): string => {
    const some = changed
      .filter((one) => one.verdict === verdict)
      .map((one) => `${METRIC_NAMES[one.metric]} ${ratioPhrase(one)}`);
    return some.length > 0 ? ` ${lead}: ${some.join(", ")}.` : "";
  };
  return [
    `On ${workload}: ${main.join("; ")}.${isBrief ? mainStep(view, throughput) : ""}${list("slower", "Worse")}${list("faster", "Better")}`,
  ];
}

function footprintSentence(view: View, candidate: Compatibility): string[] {
  const startup = view.comparison(candidate.setup, null, "startup");
  const before = view.summary.compatibility.find(({ setup }) => setup === candidate.baseline)?.heapLimitBytes;
  const after = candidate.heapLimitBytes;
  const heap =
    before && after && formatMib(before) !== formatMib(after)
      ? ` V8's heap limit goes from ${formatMib(before)} to ${formatMib(after)}.`
      : "";
  return startup ? [`${comparisonPhrase(startup).replace(/^s/, "S")}.${heap}`] : [];
}

function gateSentences({ summary: { gate, comparisons } }: View): string[] {
  if (!gate) return [];
  const limit = formatPercent(gate.threshold, 1);
  if (!gate.passed) return [`The ${limit} gate failed: ${gate.failures.join("; ")}.`];
  if (comparisons.length === 0) return [`The ${limit} gate had nothing to judge.`];
  if (gate.unsure.length === 0) return [`The ${limit} gate passed.`];
  return [
    `The ${limit} gate did not fail, but is unsure of ${formatList(gate.unsure)}: a loss beyond ${limit} is neither shown nor ruled out.`,
  ];
}

/** A few sentences for one move. With many apps or versions, one for each app's last version, and any that goes wrong. */
export function upgradeFindings(view: View): string[] {
  const { compatibility, comparisons } = view.summary;
  const candidates = compatibility.filter(({ baseline }) => baseline !== null);
  const isBrief = candidates.length > 2;
  const isSlower = ({ setup }: Compatibility): boolean =>
    comparisons.some(
      ({ candidateId, metric, verdict, confirmed }) =>
        candidateId === setup && OF_SPEED.includes(metric) && verdict === "slower" && confirmed,
    );
  const isTroubled = (one: Compatibility): boolean =>
    !one.works || isSlower(one) || Boolean(one.differences?.length) || one.newWarnings.length > 0;
  const told = compatibility.filter((one) =>
    one.baseline === null
      ? !one.works
      : !isBrief || isTroubled(one) || view.setup(one.setup).runtime === view.runtimes.at(-1),
  );
  return [
    ...gateSentences(view),
    ...told.flatMap((one) => {
      const sentences = [
        worksSentence(view, one),
        ...view.workloads.flatMap((workload) => loadSentence(view, one.setup, workload, isBrief)),
      ];
      return isBrief ? [sentences.join(" ")] : [...sentences, ...footprintSentence(view, one)];
    }),
  ];
}
