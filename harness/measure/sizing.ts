import type { Settings } from "../plan/plan.ts";

const MAX_SIZED_MS = 20_000;
const PRECISE_RESPONSES = 12_000;
const PRECISE_MS = 2500;
const BYTES_IN_FLIGHT = 2 * 1024 * 1024;
const SLOW_CPU_MS = 10;
const QUEUE_MS = 200;

export interface Pace {
  connections: number;
  ratePerSecond: number;
}

/**
 * Fewer connections for large bodies and slow routes, unless the user chose the number. One core is saturated either
 * way, and 64 requests of 50 ms each would outlast any short window.
 */
export function connectionsFor(
  settings: Settings,
  bodyBytes: number,
  probe: { cpuMs: number; tookMs: number },
): number {
  if (settings.connectionsFixed) return settings.connections;
  const forBody = BYTES_IN_FLIGHT / Math.max(1, bodyBytes);
  // A route that also waits needs that many more connections to keep the core busy.
  const forCpu =
    probe.cpuMs >= SLOW_CPU_MS
      ? (QUEUE_MS / probe.cpuMs) * Math.max(1, probe.tookMs / probe.cpuMs)
      : Number.POSITIVE_INFINITY;
  return Math.min(settings.connections, Math.max(4, Math.floor(Math.min(forBody, forCpu))));
}

/** Long enough for 60 responses, and for those in flight at the end to be a small part. */
export function windowMsFor(settings: Settings, paces: Pace[]): number {
  if (settings.durationFixed) return settings.durationMs;
  const needs = paces.map(({ connections, ratePerSecond }) => (Math.max(60, 15 * connections) / ratePerSecond) * 1000);
  // A slow server's rate swings with its major garbage collections, so a run that seeks precision spans more of them.
  const slowest = Math.min(...paces.map(({ ratePerSecond }) => ratePerSecond));
  const forPrecision =
    settings.minRounds < settings.maxRounds ? Math.min(PRECISE_MS, (PRECISE_RESPONSES / slowest) * 1000) : 0;
  return Math.max(settings.durationMs, forPrecision, Math.min(MAX_SIZED_MS, Math.max(...needs)));
}

/** A busy Node 20 or later accepts one connection for each turn of its loop, in which it answers on all that it has. */
export function responsesToAccept(connections: number): number {
  return connections ** 2 / 2;
}

/** How long that takes for every connection. */
export function rampMs({ connections, ratePerSecond }: Pace): number {
  return Math.min(1500, (responsesToAccept(connections) / ratePerSecond) * 1000);
}

export const LATENCY_MS = 250;

/** The part of a latency window in which every connection is open. */
export function steadyLatencyMs({ durationMs, durationFixed }: Settings): number {
  return Math.max(LATENCY_MS, durationFixed ? durationMs / 4 : 0);
}

export function latencyWindowMs(settings: Settings, pace: Pace): number {
  return steadyLatencyMs(settings) + rampMs(pace);
}

/** Whether the connections' first requests would be enough of a window to show in its p99. */
export function openingWouldShow({ connections, ratePerSecond }: Pace, windowMs: number): boolean {
  return (ratePerSecond * windowMs) / 1000 < 400 * connections;
}
