// Runs autocannon on the load described in the file that it is given, and prints what the harness checks.
const { readFileSync } = require("node:fs");
const autocannon = require("autocannon");

const { body, durationMs, ...options } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const statuses = {};
const errors = {};
// In microseconds, because autocannon's own histogram rounds to whole milliseconds.
const latency = require("node:perf_hooks").createHistogram();
let bodyBytes = 0;
let startedAt = 0;

function report() {
  const ms = (microseconds) => microseconds / 1000;
  const percentiles = { p50Ms: ms(latency.percentile(50)), p99Ms: ms(latency.percentile(99)), maxMs: ms(latency.max) };
  const result = {
    statuses,
    errors,
    bodyBytes,
    elapsedMs: performance.now() - startedAt,
    latency: latency.count > 0 ? percentiles : null,
  };
  process.stdout.write(JSON.stringify(result), () => process.exit(0));
}

function count(table, key) {
  table[key] = (table[key] ?? 0) + 1;
}

function setupClient(client) {
  // Counted when the response is whole, so that one cut off by the end of the load adds nothing.
  let pendingBytes = 0;
  client.on("body", (chunk) => {
    pendingBytes += chunk.length;
  });
  client.on("response", (status, _bytes, tookMs) => {
    count(statuses, status);
    bodyBytes += pendingBytes;
    pendingBytes = 0;
    latency.record(Math.max(1, Math.round(tookMs * 1000)));
  });
  client.on("timeout", () => count(errors, "timeout"));
  client.on("connError", (error) => count(errors, error.code ?? error.message));
}

// autocannon ends only on a whole second, so the end is timed here.
autocannon(
  { ...options, body: body && Buffer.from(body, "base64"), duration: durationMs / 1000 + 60, setupClient },
  (error) => {
    if (error) throw error;
  },
);
startedAt = performance.now();
setTimeout(report, durationMs);
process.on("SIGINT", report);
