import { z } from "zod";
import { scheduleSchema } from "../plan/plan.ts";

const amount = z.number().nonnegative();
const cell = { setup: z.string(), workload: z.string() };
const latency = z.object({ p50Ms: amount, p99Ms: amount, maxMs: amount });

/** Shares of the time that the server was running. Null where the platform cannot tell. */
const usageSchema = z.object({
  /** Of one core. */
  server: amount,
  /** Of the generator's threads. */
  generator: amount,
  serverCoreIdle: amount.nullable(),
  generatorCoreIdle: amount.nullable(),
  otherLoad: amount.nullable(),
});
export type Usage = z.infer<typeof usageSchema>;

const windowSchema = z.object({
  responses: z.number().positive(),
  runningMs: z.number().positive(),
  cpuMs: amount,
  usage: usageSchema,
});
export type Window = z.infer<typeof windowSchema>;

const soloWindowSchema = windowSchema.extend({ latency });
export type SoloWindow = z.infer<typeof soloWindowSchema>;

const recordSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("unsupported"), setup: z.string(), reason: z.string() }),
  z.object({
    type: z.literal("failure"),
    setup: z.string(),
    /** Null for the whole setup. */
    workload: z.string().nullable(),
    phase: z.enum(["install", "check", "load", "startup"]),
    code: z.string(),
    reason: z.string(),
  }),
  z.object({
    type: z.literal("notice"),
    setup: z.string().optional(),
    workload: z.string().optional(),
    code: z.string(),
    message: z.string(),
  }),
  z.object({ type: z.literal("facts"), setup: z.string(), heapLimitBytes: amount.nullable() }),
  z.object({ type: z.literal("runtime-warning"), setup: z.string(), text: z.string() }),
  z.object({
    type: z.literal("check"),
    ...cell,
    status: z.number(),
    connections: z.number(),
    requestTimeoutMs: amount,
    /** Where its answer differs from that of the app's first setup. Null when there was nothing to compare with. */
    differences: z.array(z.string()).nullable(),
  }),
  z.object({ type: z.literal("pilot"), ...cell, window: soloWindowSchema }),
  z.object({
    type: z.literal("load"),
    ...cell,
    round: z.number(),
    /** Samples with the same heat took turns together. Null when measured solo. */
    heat: z.string().nullable(),
    schedule: scheduleSchema,
    connections: z.number(),
    warmup: z.object({ loadMs: amount, settled: z.boolean().nullable() }),
    /** The windows that give throughput and CPU per request. */
    windows: z.array(windowSchema).min(1),
    /** The windows in which the server ran alone, which give latency. Not every round has one. */
    alone: z.array(soloWindowSchema),
    rss: z.object({ idleBytes: amount, warmBytes: amount, peakBytes: amount }),
  }),
  z.object({ type: z.literal("paced"), ...cell, round: z.number(), ratePerSecond: amount, window: soloWindowSchema }),
  z.object({ type: z.literal("connect"), ...cell, round: z.number(), burst: z.number(), latency }),
  z.object({
    type: z.literal("startup"),
    setup: z.string(),
    round: z.number(),
    timesMs: z.array(amount).min(1),
    rssPeakBytes: amount,
  }),
  z.object({ type: z.literal("startup-floor"), timesMs: z.array(amount).min(1) }),
  z.object({
    type: z.literal("profile"),
    ...cell,
    files: z.array(z.string()),
    responses: z.number().positive(),
    frames: z.array(z.object({ name: z.string(), owner: z.string(), selfUs: amount })),
  }),
  z.object({ type: z.literal("end") }),
]);
export type RunRecord = z.infer<typeof recordSchema>;
export type RecordOf<T extends RunRecord["type"]> = Extract<RunRecord, { type: T }>;

/** One line of samples.jsonl. A step is stored whole or not at all, so that no round is ever half paired. */
export const stepSchema = z.object({
  step: z.string(),
  at: z.string(),
  tookMs: amount,
  records: z.array(recordSchema),
});
export type StoredStep = z.infer<typeof stepSchema>;

export function recordsOf<T extends RunRecord["type"]>(steps: StoredStep[], type: T): RecordOf<T>[] {
  return steps.flatMap((step) => step.records.filter((record): record is RecordOf<T> => record.type === type));
}
