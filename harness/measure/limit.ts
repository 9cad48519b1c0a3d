import type { Usage } from "../store/records.ts";

export type Limit = "server" | "generator" | "waiting";

/** From here up, the rate says as much about the generator as about the server. */
const SATURATED = 0.9;
const BUSY = 0.9;
/** Without a view of idle time, other load and waiting look alike, so waiting must be plainer. */
const BUSY_UNPINNED = 0.8;
const IDLE = 0.08;
/** Other load can fill the idle time of a server that waits. One that wants the core still gets about half of it. */
const FAIR_SHARE = 0.4;

export function limitOf({ server, generator, serverCoreIdle, generatorCoreIdle }: Usage): Limit {
  if (generator >= SATURATED) return "generator";
  if (serverCoreIdle === null) return server < BUSY_UNPINNED ? "waiting" : "server";
  // A server that lost its core to another process is not waiting: waiting leaves the core idle.
  if (server >= BUSY || (serverCoreIdle < IDLE && Math.max(server, generator) >= FAIR_SHARE)) return "server";
  // The generator may be short of CPU without using much, when something else has its core.
  return generatorCoreIdle !== null && generatorCoreIdle < IDLE && generator >= SATURATED / 3 ? "generator" : "waiting";
}
