import { Database } from "bun:sqlite";
import { rmSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { Failure, messageOf } from "../errors.ts";
import { scratchPath, signal } from "../platform/children.ts";
import { cleanEnv, startCommand } from "./command.ts";
import { deadlineMs, type Generator, type Latency, type Load, type LoadReport, type RunningLoad } from "./generator.ts";
import { parseToolOutput } from "./output.ts";
import type { Recipe } from "./provide.ts";

export const OHA: Recipe = {
  name: "oha",
  pinned: "1.16.0",
  // The first with --worker-threads. Older ones start a thread for every core, however they are pinned.
  oldest: "1.16.0",
  repository: "hatoo/oha",
  asset: `oha-${process.platform === "darwin" ? "macos" : "linux"}-${process.arch === "arm64" ? "arm64" : "amd64"}`,
  onCondaForge: false,
  buildTime: "about 8 minutes",
};

const CUT_OFF = "aborted due to deadline";
const counts = z.record(z.string(), z.int().nonnegative());
const seconds = z.number().nonnegative().nullable();

// oha's own requestsPerSec and successRate count errors and 500s as work done, so neither is read.
const reportSchema = z.object({
  summary: z.object({ total: z.number().positive(), totalData: z.number(), slowest: seconds }),
  latencyPercentiles: z.object({ p50: seconds, p99: seconds }),
  statusCodeDistribution: counts,
  errorDistribution: counts,
});

const bodyFiles = new WeakMap<Buffer, string>();

function bodyFile(body: Buffer): string {
  let file = bodyFiles.get(body);
  if (!file) {
    file = scratchPath("body");
    writeFileSync(file, body);
    bodyFiles.set(body, file);
  }
  return file;
}

function endFlags(until: Load["until"]): string[] {
  if ("requests" in until) return ["-n", String(until.requests)];
  // With -w, even SIGINT waits for the requests in flight, which a paused server never answers.
  return "durationMs" in until
    ? ["-z", `${Math.ceil(until.durationMs)}ms`, "-w"]
    : ["-z", `${Math.ceil(until.interruptedWithinMs)}ms`];
}

function flags(load: Load, threads: number, recordFile: string | null): string[] {
  const { request, until } = load;
  const timeout = `${Math.ceil(load.requestTimeoutMs)}ms`;
  return [
    ...["--no-tui", "--output-format", "json", "--redirect", "0", "--worker-threads", String(threads)],
    ...["-c", String(load.connections), "-t", timeout, "--connect-timeout", timeout, "-m", request.method],
    ...endFlags(until),
    ...(load.ratePerSecond ? ["-q", String(load.ratePerSecond), "--latency-correction"] : []),
    ...(load.freshConnections ? ["--disable-keepalive"] : []),
    ...(recordFile ? ["--db-url", recordFile] : []),
    ...Object.entries(request.headers).map(([name, value]) => `-H${name}: ${value}`),
    ...(request.body ? ["-D", bodyFile(request.body)] : []),
    load.origin + request.path,
  ];
}

/**
 * Node 20 and later accept one connection for each turn of the event loop, so the last of 64 waits for some 2,000
 * requests. In a short window those waits would be the p99. This reads the requests sent once all were open.
 */
function steadyPercentiles(recordFile: string, connections: number): Omit<Latency, "maxMs"> | null {
  try {
    using db = new Database(recordFile, { readonly: true });
    const allOpen = `SELECT max("end") FROM (SELECT "end" FROM oha ORDER BY start LIMIT ?)`;
    const rows = db.query(`SELECT duration * 1000 FROM oha WHERE start >= (${allOpen})`).values(connections);
    const sorted = Float64Array.from(rows, ([ms]) => Number(ms)).sort();
    const at = (share: number): number => sorted[Math.floor(share * sorted.length)] ?? Number.NaN;
    return sorted.length >= connections ? { p50Ms: at(0.5), p99Ms: at(0.99) } : null;
  } catch (error) {
    throw new Failure("tool", `oha's record of its requests cannot be read: ${messageOf(error)}`);
  } finally {
    rmSync(recordFile, { force: true });
  }
}

function start(path: string, threads: number, load: Load): RunningLoad {
  const recordFile = load.steadyLatency ? scratchPath("requests.db") : null;
  const argv = [path, ...flags(load, threads, recordFile)];
  const { pid, outcome } = startCommand(argv, { env: cleanEnv(), timeoutMs: deadlineMs(load) });
  const report = outcome.then((ended): LoadReport => {
    const { summary, latencyPercentiles, statusCodeDistribution, errorDistribution } = parseToolOutput(
      "oha",
      reportSchema,
      ended,
    );
    const { [CUT_OFF]: _, ...errors } = errorDistribution;
    const { p50, p99 } = latencyPercentiles;
    const whole =
      p50 && p99 && summary.slowest ? { p50Ms: p50 * 1e3, p99Ms: p99 * 1e3, maxMs: summary.slowest * 1e3 } : null;
    return {
      statuses: statusCodeDistribution,
      errors,
      bodyBytes: summary.totalData,
      elapsedMs: summary.total * 1e3,
      latency: whole && { ...whole, ...(recordFile ? steadyPercentiles(recordFile, load.connections) : null) },
    };
  });
  return { pid, interrupt: () => signal(pid, "SIGINT"), report };
}

export function oha(path: string, threads: number): Generator {
  return { start: (load) => start(path, threads, load), threads, bootMs: 40 };
}
