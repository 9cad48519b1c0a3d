import { totalmem } from "node:os";
import { InputError } from "../errors.ts";
import { LIMITS } from "../plan/limits.ts";
import type { Settings } from "../plan/plan.ts";
import { duration, percentage, size, wholeNumber } from "../plan/quantities.ts";
import { type Arguments, type Flags, text, toggle } from "./arguments.ts";

export const JSON_FLAG: Flags = { json: toggle("Print JSON and nothing else") };

export const MEASURING_FLAGS: Flags = {
  rounds: text("N", "Rounds, each from fresh processes"),
  warmup: text("TIME", "Load on each server before measuring (default: until its rate settles)"),
  duration: text("TIME", "Measured load on each server in a round"),
  connections: text("N", "Open connections (default: 64)"),
  schedule: text("turns|solo", "Servers take turns on the core, or run one after the other"),
  margin: text("3%", "A difference within this counts as the same"),
  generator: text("oha|autocannon", "The load generator (default: oha)"),
  pipelining: text("N", "Requests in flight on each connection, with autocannon"),
  with: text("PACKAGE@VERSION", "Another version of a package; name two to compare them"),
  timeout: text("TIME", "How long a server may take to listen or to answer (default: 15s)"),
  "memory-limit": text("SIZE", "Stop a server that grows past this (default: 4g, or half the memory)"),
  out: text("DIR", "The run's folder (default: a new one under results/)"),
  "dry-run": toggle("Show the plan and its expected time"),
  ...JSON_FLAG,
};

export const PROFILE_FLAG: Flags = { profile: toggle("Also take CPU profiles, in a separate untimed pass") };

/** What a command does unless told otherwise, in turns. */
export type Defaults = Pick<Settings, "minRounds" | "maxRounds" | "durationMs"> & Partial<Settings>;

const SOLO = { rounds: 3, durationMs: 4000 };
/** autocannon takes most of a second to start, and its own code needs warming. */
const AUTOCANNON_MIN_MS = 2000;

export function readSettings(args: Arguments, defaults: Defaults): Settings {
  const generator = args.choice("generator", ["oha", "autocannon"]) ?? "oha";
  const asked = args.choice("schedule", ["turns", "solo"]) ?? (generator === "autocannon" ? "solo" : undefined);
  const rounds = args.value("rounds", wholeNumber(1, LIMITS.rounds)) ?? (asked === "solo" ? SOLO.rounds : undefined);
  const shortestMs = generator === "autocannon" ? AUTOCANNON_MIN_MS : LIMITS.minDurationMs;
  const durationMs = args.value("duration", duration(shortestMs, LIMITS.durationMs));
  const connections = args.value("connections", wholeNumber(1, LIMITS.connections));
  const pipelining = args.value("pipelining", wholeNumber(1, LIMITS.pipelining)) ?? 1;
  if (pipelining > 1 && generator !== "autocannon")
    throw new InputError("--pipelining needs --generator autocannon: oha does not pipeline.");
  if (generator === "autocannon" && asked === "turns")
    throw new InputError("--generator autocannon needs --schedule solo: it is too slow to start for turns.");
  return {
    budgetMs: null,
    startupRounds: 0,
    latencyEvery: 1,
    trafficTests: false,
    ...defaults,
    schedule: asked ?? "turns",
    minRounds: rounds ?? defaults.minRounds,
    maxRounds: rounds ?? defaults.maxRounds,
    warmupMs: args.value("warmup", duration(0, LIMITS.durationMs)) ?? null,
    durationMs: durationMs ?? (asked === "solo" ? SOLO.durationMs : defaults.durationMs),
    durationFixed: durationMs !== undefined,
    connections: connections ?? 64,
    connectionsFixed: connections !== undefined,
    margin: args.value("margin", percentage(50)) ?? 0.03,
    timeoutMs: args.value("timeout", duration(LIMITS.minDurationMs, LIMITS.timeoutMs)) ?? 15_000,
    memoryLimitBytes:
      args.value("memory-limit", size(2 ** 25, 2 ** 40)) ??
      Math.min(2 ** 32, (process.constrainedMemory() || totalmem()) / 2),
    generator,
    pipelining,
    profile: args.has("profile"),
    ratePerSecond: args.value("rate", wholeNumber(1, LIMITS.ratePerSecond)) ?? null,
    failIfSlower: args.value("fail-if-slower", percentage(99)) ?? null,
  };
}
