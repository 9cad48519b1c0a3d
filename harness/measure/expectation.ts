import { sum } from "simple-statistics";
import { Failure } from "../errors.ts";
import { type Answer, ask, checkAnswer, excerpt, jsonOf } from "../launch/probe.ts";
import type { Server } from "../launch/server.ts";
import type { Workload } from "../plan/workloads.ts";
import type { LoadReport } from "../tools/generator.ts";

/** What every response of a cell must look like, learnt from its first answers. */
export interface Expectation {
  first: Answer;
  varies: boolean;
  minBytes: number;
  maxBytes: number;
}

/** Room for a counter to gain digits in a tiny response. */
const MIN_SLACK_BYTES = 8;

export function expectationOf([first, ...others]: [Answer, ...Answer[]]): Expectation {
  const sizes = [first, ...others].map((answer) => answer.body.length);
  const varies = others.some((answer) => !answer.body.equals(first.body));
  return { first, varies, minBytes: Math.min(...sizes), maxBytes: Math.max(...sizes) };
}

export async function askChecked(server: Server, { main }: Workload, timeoutMs: number): Promise<Answer> {
  const answer = await ask(server.origin, main.request, timeoutMs);
  checkAnswer(main, answer, server.target.redact);
  return answer;
}

/** Checks a fresh server's answers, to other ids and bodies too. */
export async function checkServer(server: Server, workload: Workload, timeoutMs: number): Promise<Expectation> {
  const next = (): Promise<Answer> => askChecked(server, workload, timeoutMs);
  const answers: [Answer, ...Answer[]] = [await next(), await next(), await next()];
  for (const exchange of workload.checks)
    checkAnswer(exchange, await ask(server.origin, exchange.request, timeoutMs), server.target.redact);
  return expectationOf(answers);
}

/** What stays the same while ids and timestamps change: the keys of JSON, or text without its numbers. */
function shapeOf(answer: Answer, varies: boolean): string {
  const json = jsonOf(answer);
  if (typeof json === "object" && json !== null) return Array.isArray(json) ? "array" : Object.keys(json).sort().join();
  return varies ? "text" : answer.body.toString("latin1").replace(/\d+/g, "0");
}

/** The generator never looks at a body, so one is checked after each window. This also shows a server that hangs. */
export async function recheck(
  server: Server,
  workload: Workload,
  expected: Expectation,
  timeoutMs: number,
): Promise<void> {
  const answer = await askChecked(server, workload, timeoutMs);
  if (answer.body.equals(expected.first.body)) return;
  if (shapeOf(answer, expected.varies) !== shapeOf(expected.first, expected.varies)) {
    throw new Failure(
      "wrong-answer",
      `Under load the answer became another body, still with status ${answer.status}: ${excerpt(answer, server.target.redact)}`,
    );
  }
  expected.varies = true;
}

function tally(counts: [string, number][]): string {
  return counts.map(([what, count]) => `${count} × ${what}`).join(", ");
}

/** The number of responses, if all had the expected status and none failed. */
export function countResponses({ statuses, errors }: LoadReport, { first }: Expectation): number {
  const total = sum(Object.values(statuses));
  const wrong = Object.entries(statuses).filter(([status]) => Number(status) !== first.status);
  if (wrong.length > 0)
    throw new Failure(
      "bad-status",
      `Under load, of ${total} responses: ${tally(wrong.map(([status, n]) => [`status ${status}`, n]))}.`,
    );
  const failed = Object.entries(errors);
  if (failed.some(([message]) => /too many open files/i.test(message))) {
    throw new Failure("tool", "The generator ran out of open files. Raise `ulimit -n` or lower --connections.");
  }
  if (errors.timeout)
    throw new Failure("no-answer", `Under load the server hangs: ${errors.timeout} requests timed out.`);
  if (failed.length > 0)
    throw new Failure("connection-errors", `Under load, connections failed or were reset: ${tally(failed)}.`);
  if (total === 0)
    throw new Failure("no-answer", "No response came in a whole window. A slow route needs a longer --duration.");
  return total;
}

export function checkBytes(bodyBytes: number, responses: number, expected: Expectation, sizeTolerance: number): void {
  const slack = expected.varies ? Math.max(MIN_SLACK_BYTES, expected.maxBytes * sizeTolerance) : 0;
  const average = bodyBytes / responses;
  if (average >= expected.minBytes - slack && average <= expected.maxBytes + slack) return;
  const hint = expected.varies ? ' If their size really varies so much, raise "sizeTolerance".' : "";
  throw new Failure(
    "wrong-answer",
    `The bytes do not add up: ${responses} responses with status ${expected.first.status} averaged ${average.toFixed(2)} bytes, not ${expected.first.body.length}, so some had another body.${hint}`,
  );
}
