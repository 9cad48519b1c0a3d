import { basename } from "node:path";
import { SetupError } from "../errors.ts";
import { type Env, endGroup, signal, spawnOwned } from "../platform/children.ts";

export interface CommandOptions {
  cwd?: string;
  env?: Env;
  timeoutMs?: number;
}

export interface Outcome {
  stdout: string;
  stderr: string;
  /** Null when it succeeded, else how it ended, as in "was killed by SIGKILL". */
  problem: string | null;
}

export interface Running {
  pid: number;
  outcome: Promise<Outcome>;
}

const DEFAULT_TIMEOUT_MS = 20 * 60_000;

export function describeExit(code: number | null, signalName: string | number | null): string {
  return signalName ? `was killed by ${signalName}` : `exited with status ${code}`;
}

export function lastLines(text: string, count = 12): string {
  return text.trimEnd().split("\n").slice(-count).join("\n").slice(-2000);
}

/** The environment for a program that should be touched by nothing in the user's shell. */
export function cleanEnv(): Env {
  const { PATH, HOME, TMPDIR } = process.env;
  return { PATH, HOME, TMPDIR };
}

/** The shell's environment, for installers, which need its proxies and mirrors but no injected runtime flags. */
export function installerEnv(): Env {
  return { ...process.env, NODE_OPTIONS: undefined, BUN_OPTIONS: undefined };
}

/** Starts a program that cannot outlive the harness or its time limit. */
export function startCommand(argv: string[], options: CommandOptions = {}): Running {
  const { cwd, env = installerEnv(), timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const child = spawnOwned(argv, { cwd, env, output: "pipe" });
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    signal(-child.pid, "SIGKILL");
  }, timeoutMs);
  const ended = child.exited.then(() => {
    clearTimeout(timer);
    endGroup(child.pid);
  });
  const outcome = Promise.all([new Response(child.stdout).text(), new Response(child.stderr).text(), ended]).then(
    ([stdout, stderr]) => {
      if (timedOut) return { stdout, stderr, problem: `did not finish in ${Math.round(timeoutMs / 1000)} s` };
      return { stdout, stderr, problem: child.exitCode === 0 ? null : describeExit(child.exitCode, child.signalCode) };
    },
  );
  return { pid: child.pid, outcome };
}

/** Runs a program to its end and returns its standard output. */
export async function runCommand(argv: string[], options?: CommandOptions): Promise<string> {
  const { stdout, stderr, problem } = await startCommand(argv, options).outcome;
  if (problem) throw new SetupError(`${basename(argv[0] ?? "")} ${problem}: ${lastLines(stderr || stdout)}`);
  return stdout;
}
