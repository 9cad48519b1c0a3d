import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { z } from "zod";
import { Failure } from "../errors.ts";
import { type Env, endGroup, scratchPath, startOwned } from "../platform/children.ts";
import { describeExit, type Outcome } from "./command.ts";
import { parseToolOutput } from "./output.ts";
import type { Recipe } from "./provide.ts";

const PINNED = "1.20.0";
const CPU = process.arch === "arm64" ? "aarch64" : "x86_64";
const SYSTEM = process.platform === "darwin" ? "apple-darwin" : `unknown-linux-${CPU === "x86_64" ? "musl" : "gnu"}`;

export const HYPERFINE: Recipe = {
  name: "hyperfine",
  pinned: PINNED,
  oldest: "1.15.0",
  repository: "sharkdp/hyperfine",
  asset: `hyperfine-v${PINNED}-${CPU}-${SYSTEM}.tar.gz`,
  onCondaForge: true,
  buildTime: "a few minutes",
};

const seconds = z.number().positive();
const version1 = z.object({ times: z.array(seconds) }).transform(({ times }) => times);
const version2 = z
  .object({
    measurements: z.array(z.object({ time_wall_clock: z.object({ value: seconds, unit: z.literal("second") }) })),
  })
  .transform(({ measurements }) => measurements.map((measurement) => measurement.time_wall_clock.value));
const exportSchema = z.object({ results: z.tuple([z.union([version1, version2])]) });

export function parseTimesMs(outcome: Outcome, runs: number): number[] {
  const [times] = parseToolOutput("hyperfine", exportSchema, outcome).results;
  if (times.length !== runs) throw new Failure("tool", `hyperfine reported ${times.length} runs, not ${runs}.`);
  return times.map((time) => time * 1000);
}

/** Single quotes mean the same to hyperfine's word splitter and to the shell that 2.x gives its hooks. */
export function shellWords(argv: string[]): string {
  return argv.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}

/**
 * hyperfine times a process from spawn to exit. This one starts the server, sends its id over descriptor 3, and exits
 * when the harness says so. Neither a prober's start nor the server's shutdown is in that time.
 */
const TIMED = `export "$1"; shift; "$@" 3>&- >&4 2>&4 4>&- & echo "started $!" >&3; read -r reply <&3`;
const UNTIMED = "echo prepare >&3; read -r reply <&3";

export interface LaunchTiming {
  argv: string[];
  cwd: string;
  env: Env;
  /** `NAME=value` for the server alone, and not for hyperfine and its hooks. */
  serverVariable: string;
  cpus: number[];
  /** Takes the server's output. */
  outputFd: number;
  runs: number;
  timeoutMs: number;
  /** Untimed, before each launch and after the last: ends the previous server. */
  reset(): Promise<void>;
  /** The clock stops when this resolves. */
  untilReady(pid: number): Promise<void>;
}

export async function timeLaunches(path: string, timing: LaunchTiming): Promise<number[]> {
  const { argv, cwd, env, runs } = timing;
  const exportFile = scratchPath("hyperfine.json");
  const flags = ["-N", "--style", "none", "--runs", String(runs), "--export-json", exportFile];
  const commands = [
    "--prepare",
    shellWords(["/bin/sh", "-c", UNTIMED]),
    shellWords(["/bin/sh", "-c", TIMED, "sh", timing.serverVariable, ...argv]),
  ];
  const child = startOwned(timing.cpus, () =>
    spawn(path, [...flags, ...commands], {
      cwd,
      env,
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "pipe", timing.outputFd],
    }),
  );
  let stderr = "";
  child.stderr?.on("data", (chunk) => {
    stderr += chunk;
  });
  const channel = (child.stdio[3] as Duplex).on("error", () => {});
  const lines = createInterface({ input: channel });
  const timer = setTimeout(() => child.kill("SIGKILL"), timing.timeoutMs);
  const ended = new Promise<string | null>((resolve) => {
    child.on("error", (error) => resolve(`could not start: ${error.message}`));
    child.on("exit", (code, signalName) => resolve(code === 0 ? null : describeExit(code, signalName)));
  }).finally(() => lines.close());
  try {
    for await (const line of lines) {
      await (line === "prepare" ? timing.reset() : timing.untilReady(Number(line.split(" ")[1])));
      channel.write("go\n");
    }
    const problem = await ended;
    return parseTimesMs(
      { stdout: existsSync(exportFile) ? readFileSync(exportFile, "utf8") : "", stderr, problem },
      runs,
    );
  } finally {
    clearTimeout(timer);
    await timing.reset();
    if (child.pid) endGroup(child.pid);
    channel.destroy();
    rmSync(exportFile, { force: true });
  }
}
