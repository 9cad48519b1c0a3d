import { sum } from "simple-statistics";
import { SetupError } from "../errors.ts";
import type { RunRecord, StoredStep } from "../store/records.ts";
import type { Bench } from "./bench.ts";
import { watchingTheClock } from "./disturbance.ts";
import { History } from "./history.ts";
import { allSteps, type Step } from "./steps.ts";

export interface Session {
  bench: Bench;
  folder: string;
  /** The steps taken so far, to which `keep` adds. */
  steps: StoredStep[];
  keep(step: StoredStep): void;
  /** Whether the rounds so far are precise enough to stop. */
  isPrecise(): boolean;
  onStep(label: string, remainingMs: number): void;
}

const MAX_ATTEMPTS = 5;

export function storedStep(step: string, records: RunRecord[], tookMs = 0): StoredStep {
  return { step, at: new Date().toISOString(), tookMs: Math.round(tookMs), records };
}

/** A step that spans a suspension is taken again from fresh processes, and the run says so. */
async function take(step: Step, { bench, folder }: Session): Promise<StoredStep> {
  const notices: RunRecord[] = [];
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const startedAt = performance.now();
    const { result, disturbance } = await watchingTheClock(() => step.run(bench, folder));
    if (!disturbance) return storedStep(step.id, [...notices, ...result], performance.now() - startedAt);
    notices.push({
      type: "notice",
      code: "repeated",
      message: `"${step.label}" was measured again (attempt ${attempt + 1}), because ${disturbance}.`,
    });
  }
  throw new SetupError(
    `"${step.label}" was disturbed ${MAX_ATTEMPTS} times in a row. Use \`resume\` when the machine is calmer.`,
  );
}

function roundOf({ step }: StoredStep): number {
  return step.startsWith("round/") ? Number(step.split("/")[1]) : -1;
}

/** The rounds that the run is known to need. It never looks at which way a result points. */
function roundsDue({ bench, steps, isPrecise }: Session, pending: (rounds: number) => Step[]): number {
  const { minRounds, maxRounds, budgetMs } = bench.plan.settings;
  const begun = Math.max(0, ...steps.map((step) => roundOf(step) + 1));
  const rounds = Math.max(minRounds, begun);
  const isPastRounds = steps.some(({ step }) => /^(startup|profile)\//.test(step));
  if (rounds >= maxRounds || isPastRounds || pending(rounds).some((step) => /^(pilot|round)\//.test(step.id)))
    return rounds;
  const roundMs = sum(steps.filter((step) => roundOf(step) >= 0).map((step) => step.tookMs)) / rounds;
  const isOutOfTime = budgetMs !== null && sum(steps.map((step) => step.tookMs)) + 1.15 * roundMs > budgetMs;
  return isOutOfTime || isPrecise() ? rounds : rounds + 1;
}

/** Takes every step that the run does not have yet, choosing each from what is stored. */
export async function measure(session: Session): Promise<void> {
  const { bench, steps, keep, onStep } = session;
  const spent = { expectedMs: 0, actualMs: 0 };
  for (;;) {
    const history = new History(bench.plan, steps);
    const done = new Set(steps.map(({ step }) => step));
    const pending = (rounds: number): Step[] =>
      allSteps(bench.plan, history, rounds).filter((step) => !done.has(step.id));
    const due = pending(roundsDue(session, pending));
    const [next] = due;
    if (!next) break;
    const pace = spent.expectedMs > 0 ? spent.actualMs / spent.expectedMs : 1;
    onStep(next.label, pace * sum(due.map((step) => step.expectedMs)));
    const taken = await take(next, session);
    keep(taken);
    spent.expectedMs += next.expectedMs;
    spent.actualMs += taken.tookMs;
  }
  keep(storedStep("end", [{ type: "end" }]));
}
