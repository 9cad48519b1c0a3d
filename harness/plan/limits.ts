const MIB = 1024 * 1024;

export const LIMITS = {
  rounds: 200,
  connections: 4096,
  minDurationMs: 100,
  durationMs: 60 * 60_000,
  timeoutMs: 10 * 60_000,
  ratePerSecond: 1_000_000,
  pipelining: 100,
  shards: 64,
  comparedSetups: 24,
  requests: 50,
  configBytes: MIB,
  bodyBytes: 16 * MIB,
  responseBytes: 64 * MIB,
  outputBytes: 1024 * MIB,
  /** Added to that, so that a long run may log every request. */
  outputBytesPerSecond: 30 * MIB,
} as const;
