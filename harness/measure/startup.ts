import { Failure } from "../errors.ts";
import { withOutput } from "../launch/diagnose.ts";
import { Output } from "../launch/output.ts";
import { checkAnswer } from "../launch/probe.ts";
import { untilAnswering } from "../launch/readiness.ts";
import { checkListeners, launchSite } from "../launch/server.ts";
import type { Target } from "../launch/target.ts";
import { ProcessTree, TREE_VARIABLE } from "../launch/tree.ts";
import { type CellKey, must } from "../plan/plan.ts";
import type { Workload } from "../plan/workloads.ts";
import { platform } from "../platform/index.ts";
import type { RunRecord } from "../store/records.ts";
import { cleanEnv } from "../tools/command.ts";
import { timeLaunches } from "../tools/hyperfine.ts";
import type { Bench } from "./bench.ts";

export const STARTUP_RUNS = 20;

export function runsPerRound(rounds: number): number {
  return Math.ceil(STARTUP_RUNS / rounds);
}

/** hyperfine's clock starts a little before the harness's and stops a little after. Anything else is nonsense. */
function checkClocks(timesMs: number[], ownMs: number[]): void {
  timesMs.forEach((timeMs, run) => {
    const own = ownMs[run];
    if (own === undefined || timeMs < own * 0.9 || timeMs > own * 1.5 + 500) {
      throw new Failure(
        "tool",
        `hyperfine reported ${timeMs.toFixed(0)} ms for a launch that the harness ${own === undefined ? "never saw" : `timed at ${own.toFixed(0)} ms`}.`,
      );
    }
  });
}

async function timeSetup(
  bench: Bench,
  target: Target,
  { main }: Workload,
  output: Output,
  ignoresSigterm: boolean,
): Promise<{ timesMs: number[]; rssPeakBytes: number }> {
  const { timeoutMs, startupRounds } = bench.plan.settings;
  const { port, marker, env } = await launchSite(target, {});
  const runs = runsPerRound(startupRounds);
  const ownMs: number[] = [];
  let tree: ProcessTree | undefined;
  let isUp = false;
  let rssPeakBytes = 0;
  const timesMs = await timeLaunches(must(bench.hyperfinePath, "hyperfine"), {
    ...target,
    env: { ...env, [TREE_VARIABLE]: undefined },
    serverVariable: `${TREE_VARIABLE}=${marker}`,
    cpus: bench.cores.server,
    outputFd: output.fd,
    runs,
    timeoutMs: runs * (2 * (target.readyTimeoutMs ?? timeoutMs) + 10_000),
    async untilReady(pid) {
      const startedAt = performance.now();
      tree = new ProcessTree(pid, marker);
      const assertAlive = (): void => {
        output.trim();
        if (!platform.isAlive(pid)) throw new Failure("exited", "The server exited before it answered.");
      };
      const { answer } = await untilAnswering({ target, port, first: main.request, timeoutMs, pollMs: 1, assertAlive });
      checkAnswer(main, answer, target.redact);
      ownMs.push(performance.now() - startedAt);
      isUp = true;
    },
    async reset() {
      const [ending, wasUp] = [tree, isUp];
      [tree, isUp] = [undefined, false];
      try {
        if (ending && wasUp) {
          checkListeners(target, port, ending);
          rssPeakBytes = Math.max(rssPeakBytes, ending.memory().peakBytes);
        }
      } finally {
        await ending?.end(ignoresSigterm ? 0 : undefined);
      }
    },
  });
  checkClocks(timesMs, ownMs);
  return { timesMs, rssPeakBytes };
}

/** Times a few launches of one setup, from launch to its first correct response. */
export async function measureStartup(
  bench: Bench,
  { setup, workload }: CellKey,
  round: number,
  ignoresSigterm: boolean,
): Promise<RunRecord> {
  const target = must(bench.targets.get(setup), setup);
  const output = new Output();
  try {
    return {
      type: "startup",
      setup,
      round,
      ...(await timeSetup(bench, target, must(bench.workloads.get(workload), workload), output, ignoresSigterm)),
    };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const { code, message } = error.code === "tool" ? error : withOutput(error, output.text(), target.redact);
    return { type: "failure", setup, workload: null, phase: "startup", code, reason: message };
  } finally {
    output.close();
  }
}

/** The same timing with no server to wait for: what the method itself adds to every figure. */
export async function measureStartupFloor(bench: Bench): Promise<RunRecord[]> {
  const output = new Output();
  const nothing = async (): Promise<void> => {};
  const launch = {
    argv: ["true"],
    cwd: "/",
    env: cleanEnv(),
    serverVariable: `${TREE_VARIABLE}=floor`,
    cpus: bench.cores.server,
    outputFd: output.fd,
    runs: STARTUP_RUNS,
    timeoutMs: 30_000,
  };
  try {
    return [
      {
        type: "startup-floor",
        timesMs: await timeLaunches(must(bench.hyperfinePath, "hyperfine"), {
          ...launch,
          reset: nothing,
          untilReady: nothing,
        }),
      },
    ];
  } catch (error) {
    // A broken hyperfine fails each setup's own timing, which is where it is reported.
    if (error instanceof Failure) return [];
    throw error;
  } finally {
    output.close();
  }
}
