import type { AdapterAnalysis, Cost, Split } from "../../analyse/adapter.ts";
import type { Comparison } from "../../analyse/comparisons.ts";
import { formatList, formatNumber, formatPercent, formatSize } from "../format.ts";
import { ratioPhrase } from "./ratios.ts";
import type { View } from "./view.ts";

/** A path that needs this much more CPU than `json` has left the fast path; the others differ by a few percent. */
const OFF_THE_FAST_PATH = 1.3;

export function costInterval({ low, high }: Cost): string | undefined {
  return low === null || high === null ? undefined : `${formatNumber(low)} to ${formatNumber(high)}`;
}

export function couldBeZero({ low, high }: Cost): boolean {
  return low !== null && high !== null && low <= 0 && high >= 0;
}

function costPhrase(cost: Cost): string {
  const interval = costInterval(cost);
  if (couldBeZero(cost)) return `an amount too small to tell from zero (${interval} µs)`;

  return `${formatNumber(cost.us)} µs (${interval ?? "unsure"})`;
}

export function shareOf(part: Cost, { gap }: Split): string {
  return gap.low !== null && gap.low > 0 ? formatPercent(part.us / gap.us) : "";
}

function splitSentences(view: View, split: Split): string[] {
  const lead = view.comparison(split.bun, split.workload, "throughput", "rung");
  const rate =
    lead?.baselineId === split.node && lead.bound !== "unknown" ? `, for ${ratioPhrase(lead)} the throughput` : "";
  const part = (list: Split["byLayer"], name: string): string | undefined => {
    const found = list.find((one) => one.part === name);
    const share = found && !couldBeZero(found) && shareOf(found, split);
    return found && `${costPhrase(found)}${share ? ` or ${share}` : ""}`;
  };
  const layers =
    split.byLayer.length > 0
      ? ` Of that, the runtime is ${part(split.byLayer, "runtime")}, the adapter ${part(split.byLayer, "adapter")}, and Hono itself ${part(split.byLayer, "framework")}.`
      : "";
  const swap =
    split.bySwap.length > 0
      ? [
          `Running the same code on Bun, adapter and all, saves ${part(split.bySwap, "same-code")} of that gap; moving on to Bun.serve saves the rest.`,
        ]
      : [];
  return [`Over ${split.node}, ${split.bun} saves ${costPhrase(split.gap)} of CPU a request${rate}.${layers}`, ...swap];
}

function pathSentences(view: View, body: string): string[] {
  const paths = view.summary.comparisons.filter(
    (one) => one.kind === "read-path" && one.metric === "cpuPerRequest" && one.baselineWorkload === body,
  );
  const nameOf = (one: Comparison): string =>
    view.summary.workloads.find(({ name }) => name === one.workload)?.readPath ?? "";
  return [...Map.groupBy(paths, (one) => one.candidateId)].map(([setup, some]) => {
    const off = some.filter(({ low }) => low !== null && low > OFF_THE_FAST_PATH);
    const on = some.filter(({ high }) => high !== null && high < OFF_THE_FAST_PATH);
    const unsure = some.filter((one) => !off.includes(one) && !on.includes(one));
    const isBun = view.summary.runtimes[view.setup(setup).runtime]?.kind === "bun";
    const clauses = [
      off.length > 0 &&
        `${isBun ? "costly are" : "off the fast path are"} ${formatList(off.map((one) => `${nameOf(one)} at ${ratioPhrase(one)}`))} the CPU of json`,
      on.length > 0 &&
        `within ${formatPercent(OFF_THE_FAST_PATH - 1)} of json ${on.length > 1 ? "are" : "is"} ${formatList(on.map(nameOf))}`,
      unsure.length > 0 && `too close to call ${unsure.length > 1 ? "are" : "is"} ${formatList(unsure.map(nameOf))}`,
    ];
    return `Reading the body with ${setup}: ${clauses.filter(Boolean).join("; ")}.`;
  });
}

export function adapterFindings(view: View, analysis: AdapterAnalysis): string[] {
  const [body] = view.summary.workloads;
  if (!body) return [];
  const stepsTo = (app: string, workload: string): AdapterAnalysis["steps"] =>
    analysis.steps.filter((step) => view.setup(step.to).app === app && step.workload === workload);
  const adapter = stepsTo("fetch-adapter", body.name).map((step) => {
    const onGet = stepsTo("fetch-adapter", "json").find(({ to }) => to === step.to);
    const hono = analysis.costs.find(
      (cost) => cost.setup === `hono:${view.setup(step.to).runtime}` && cost.workload === body.name,
    );
    const whole = hono ? `, of the ${formatNumber(hono.us)} µs that Hono needs in all` : "";
    return `On ${view.setup(step.to).runtime}, the CPU that the adapter adds to a POST of ${formatSize(body.bodyBytes)} is ${costPhrase(step)}${whole}.${onGet ? ` On GET it adds ${costPhrase(onGet)}.` : ""}`;
  });
  const versionOne = stepsTo("hono-adapter-v1", body.name).map(
    (step) => `On ${view.setup(step.to).runtime}, adapter 1 adds ${costPhrase(step)} over adapter 2.`,
  );
  const splits = analysis.splits
    .filter(({ workload }) => workload === body.name)
    .flatMap((split) => splitSentences(view, split));
  return [...adapter, ...splits, ...pathSentences(view, body.name), ...versionOne];
}
