import type { Diff, RatioChange } from "../../analyse/diff.ts";
import { counted, formatRatio } from "../format.ts";
import type { Report } from "../model.ts";
import { METRIC_NAMES, ratioEntry } from "./ratios.ts";

function nameOf({ after }: RatioChange): string {
  return `${after.candidateId} over ${after.baselineId}${after.workload ? ` on ${after.workload}` : ""}`;
}

const MAX_LISTED = 40;
/** A machine that runs this much faster or slower is in another state, which does not treat all programs alike. */
const OTHER_SPEED = 1.15;

export function diffReport({ changes, statuses, ratios, sameMachine, machineSpeed, comparable }: Diff): Report {
  const moved = ratios.filter(({ verdict }) => verdict === "higher" || verdict === "lower");
  const tally = (verdict: string): number => ratios.filter((one) => one.verdict === verdict).length;
  const findings = comparable
    ? [
        `Of ${counted(ratios.length, "ratio")} in both runs, ${moved.length} changed, ${tally("same")} stayed the same and ${tally("unsure")} are unsure.`,
      ]
    : ["The runs used different generators, so their results are not compared."];
  const unexplained = moved.filter(({ versionsChanged }) => !versionsChanged);
  const isOtherSpeed = machineSpeed !== null && Math.max(machineSpeed, 1 / machineSpeed) > OTHER_SPEED;
  const listed = ratios.length > MAX_LISTED ? moved : ratios;
  return {
    title: "What changed between two runs",
    findings: [
      ...findings,
      ...moved
        .filter(({ versionsChanged }) => versionsChanged)
        .slice(0, 5)
        .map(
          (one) =>
            `${nameOf(one)}, ${METRIC_NAMES[one.after.metric]}: from ${formatRatio(one.before.ratio)}× to ${formatRatio(one.after.ratio)}×.`,
        ),
      ...(unexplained.length > 0
        ? [
            `${counted(unexplained.length, "ratio")} moved with the same code and runtimes on both sides, so the cause lies in the machine, the day, the settings or the app's environment.`,
          ]
        : []),
      ...(changes.length === 0 ? ["Machine, versions and settings are the same."] : []),
    ],
    warnings: [
      ...(sameMachine ? [] : ["The runs are from different machines, which by itself can move a ratio."]),
      ...(isOtherSpeed
        ? [
            `Unchanged servers ran at ${formatRatio(machineSpeed)}× their old rate. A faster or slower machine does not treat all programs alike, which by itself can move a ratio.`,
          ]
        : []),
      "Rates are not compared: between two runs they say more about the machine and the day than about the code.",
    ],
    charts: [],
    tables: [
      {
        title: "Versions and settings",
        head: ["What", "Old", "New"],
        rows: changes.map(({ area, what, before, after }) => [`${area}: ${what}`, before, after]),
      },
      {
        title: "Cells",
        head: ["Setup", "Workload", "Old", "New"],
        rows: statuses.map(({ setup, workload, before, after }) => [setup, workload, before, after]),
      },
      {
        title: listed === ratios ? "Ratios within each run" : "Ratios that changed",
        note: "Change is the new ratio over the old, with its 95% interval.",
        head: ["Ratio", "Metric", "Old", "New", "Change", "Verdict"],
        rows: listed.map((one) => [
          nameOf(one),
          METRIC_NAMES[one.after.metric],
          ratioEntry(one.before),
          ratioEntry(one.after),
          {
            text: `${formatRatio(one.ratio)}×`,
            detail: one.low && one.high ? `${formatRatio(one.low)}–${formatRatio(one.high)}` : undefined,
          },
          unexplained.includes(one) ? { text: one.verdict, detail: "same versions" } : one.verdict,
        ]),
      },
    ].filter(({ rows }) => rows.length > 0),
    notes: [],
    method: [],
    about: [],
  };
}
