export interface HttpRequest {
  method: string;
  path: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: Buffer<ArrayBuffer> | null;
}

export interface Load {
  origin: string;
  request: HttpRequest;
  connections: number;
  /** How long to send for, after which requests in flight are awaited; how many to send; or until `interrupt`. */
  until: { durationMs: number } | { requests: number } | { interruptedWithinMs: number };
  requestTimeoutMs: number;
  /** A fixed rate, with latency counted from when each request was due. */
  ratePerSecond?: number;
  freshConnections?: boolean;
  /** Leave the opening of the connections out of p50 and p99. It costs a record of every request. */
  steadyLatency?: boolean;
}

export interface Latency {
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
}

export interface LoadReport {
  statuses: Record<string, number>;
  /** Requests cut off by `interrupt` are no errors. */
  errors: Record<string, number>;
  bodyBytes: number;
  elapsedMs: number;
  latency: Latency | null;
}

export interface RunningLoad {
  pid: number;
  /** Ends the load now. The report then covers the responses received so far. */
  interrupt(): void;
  report: Promise<LoadReport>;
}

export interface Generator {
  start(load: Load): RunningLoad;
  threads: number;
  /** How long it needs from launch to its first request, at most. */
  bootMs: number;
}

/** The time after which a generator that is still running has itself hung. */
export function deadlineMs({ until, requestTimeoutMs }: Load): number {
  const sendingMs = "durationMs" in until ? until.durationMs : "requests" in until ? 0 : until.interruptedWithinMs;
  return sendingMs + 2 * requestTimeoutMs + 10_000;
}
