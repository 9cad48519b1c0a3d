import { z } from "zod";

export const coresSchema = z.object({
  /** Both lists are empty where pinning is impossible. */
  server: z.array(z.number()),
  generator: z.array(z.number()),
  generatorThreads: z.number(),
  separation: z.enum(["cores", "threads", "shared", "unpinned"]),
});
export type Cores = z.infer<typeof coresSchema>;

const MAX_GENERATOR_THREADS = 8;

export function allocateCores(physical: number[][] | null, logicalCount: number): Cores {
  if (!physical) {
    const generatorThreads = Math.min(MAX_GENERATOR_THREADS, Math.max(1, Math.floor(logicalCount / 2)));
    return { server: [], generator: [], generatorThreads, separation: "unpinned" };
  }
  if (physical.length === 1) {
    const threads = physical.flat();
    const separation = threads.length > 1 ? "threads" : "shared";
    return { server: threads.slice(0, 1), generator: threads.slice(-1), generatorThreads: 1, separation };
  }
  const onePerCore = physical.flatMap((threads) => threads.slice(0, 1));
  const server = onePerCore.splice(0, physical.length >= 6 ? 2 : 1);
  const generator = onePerCore.slice(0, MAX_GENERATOR_THREADS);
  return { server, generator, generatorThreads: generator.length, separation: "cores" };
}
