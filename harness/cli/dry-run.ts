import { sum } from "simple-statistics";
import { History } from "../measure/history.ts";
import { allSteps, expectedCheckMs } from "../measure/steps.ts";
import { type Plan, plannedCells } from "../plan/plan.ts";
import { formatTime } from "../report/format.ts";
import { print } from "./progress.ts";

function expectedMs(plan: Plan, rounds: number): number {
  return expectedCheckMs(plan) + sum(allSteps(plan, new History(plan, []), rounds).map((step) => step.expectedMs));
}

/** What `--dry-run` prints. */
export async function showPlan(plan: Plan, asJson: boolean): Promise<void> {
  const { minRounds, maxRounds, budgetMs, schedule, startupRounds } = plan.settings;
  const leastMs = expectedMs(plan, minRounds);
  const mostMs = Math.max(leastMs, Math.min(expectedMs(plan, maxRounds), budgetMs ?? Number.POSITIVE_INFINITY));
  if (asJson)
    return print(
      JSON.stringify(
        { ...plan, expectedSeconds: Math.round(leastMs / 1000), mostSeconds: Math.round(mostMs / 1000) },
        null,
        2,
      ),
    );
  const rounds = minRounds === maxRounds ? minRounds : `${minRounds} to ${maxRounds}`;
  const lines = [
    `Setups (${plan.setups.length}): ${plan.setups.map((setup) => setup.id).join(", ")}`,
    `Workloads: ${plan.workloads.map((workload) => workload.name).join(", ")}`,
    ...(plan.groups.length > 0
      ? [`Load: ${plannedCells(plan).length} cells, ${rounds} rounds, schedule ${schedule}`]
      : []),
    ...(startupRounds > 0 ? [`Startup: ${startupRounds} rounds of launches`] : []),
    `Expected time: ${formatTime(leastMs)}${mostMs > leastMs ? ` to ${formatTime(mostMs)}` : ""}, once everything is installed`,
  ];
  return print(lines.join("\n"));
}
