import { z } from "zod";
import type { RecordOf } from "../store/records.ts";

export const cpuProfileSchema = z.object({
  nodes: z.array(
    z.object({
      id: z.number(),
      callFrame: z.object({ functionName: z.string(), url: z.string() }),
      children: z.array(z.number()).optional(),
    }),
  ),
  samples: z.array(z.number()),
  timeDeltas: z.array(z.number()),
});
export type CpuProfile = z.infer<typeof cpuProfileSchema>;

type Frame = RecordOf<"profile">["frames"][number];

export const OWNERS = { app: "app code", runtime: "runtime internals", gc: "garbage collection" } as const;

const KEPT_FRAMES = 150;

/** The package that a function belongs to, or one of `OWNERS`. */
export function ownerOf({ functionName, url }: CpuProfile["nodes"][number]["callFrame"]): string {
  if (functionName === "(garbage collector)") return OWNERS.gc;
  const inPackage = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(url)?.[1];
  return inPackage ?? (/^(file:|\/)/.test(url) ? OWNERS.app : OWNERS.runtime);
}

/** Self time by function, the costliest first. The many small ones are folded into one for each owner. */
export function framesOf(profiles: CpuProfile[]): Frame[] {
  const add = (frames: Map<string, Frame>, { name, owner, selfUs }: Frame): void => {
    const key = `${owner} ${name}`;
    frames.set(key, { name, owner, selfUs: (frames.get(key)?.selfUs ?? 0) + selfUs });
  };
  const all = new Map<string, Frame>();
  for (const { nodes, samples, timeDeltas } of profiles) {
    const callFrames = new Map(nodes.map((node) => [node.id, node.callFrame]));
    samples.forEach((id, index) => {
      const frame = callFrames.get(id);
      if (!frame || frame.functionName === "(idle)" || frame.url.endsWith("profile-hook.cjs")) return;
      const file = frame.url.split("/").slice(-1)[0];
      const name = `${frame.functionName || "(anonymous)"}${file ? ` in ${file}` : ""}`;
      add(all, { name, owner: ownerOf(frame), selfUs: Math.max(0, timeDeltas[index] ?? 0) });
    });
  }
  const kept = new Map<string, Frame>();
  const sorted = [...all.values()].sort((a, b) => b.selfUs - a.selfUs);
  for (const [rank, frame] of sorted.entries()) add(kept, rank < KEPT_FRAMES ? frame : { ...frame, name: "(others)" });
  return [...kept.values()];
}
