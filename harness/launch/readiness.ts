import { Failure } from "../errors.ts";
import type { HttpRequest } from "../tools/generator.ts";
import { listeningAt } from "./ports.ts";
import { type Answer, ask, isSuccess } from "./probe.ts";
import type { Target } from "./target.ts";

export interface Wait {
  target: Target;
  port: number;
  /** Sent once the server is ready. */
  first: HttpRequest;
  timeoutMs: number;
  pollMs: number;
  /** Throws once there is no point in waiting. */
  assertAlive(): void;
}

const UNAVAILABLE = 503;

/** Waits until the server listens, passes its readiness path and answers `first` with anything but 503. */
export async function untilAnswering({
  target,
  port,
  first,
  pollMs,
  assertAlive,
  ...wait
}: Wait): Promise<{ origin: string; answer: Answer }> {
  const timeoutMs = target.readyTimeoutMs ?? wait.timeoutMs;
  const deadline = performance.now() + timeoutMs;
  const seconds = `${Math.round(timeoutMs / 100) / 10} s`;
  for (;;) {
    assertAlive();
    const isLate = performance.now() > deadline;
    const origin = await listeningAt(port);
    if (origin) {
      try {
        const ready = target.ready && (await ask(origin, target.ready, timeoutMs));
        if (!ready || isSuccess(ready.status)) {
          const answer = await ask(origin, first, timeoutMs);
          if (answer.status !== UNAVAILABLE || isLate) return { origin, answer };
        } else if (isLate) {
          throw new Failure(
            "bad-status",
            `The readiness path ${target.ready?.path} still got status ${ready.status} after ${seconds}.`,
          );
        }
      } catch (error) {
        // A server that drops a connection while it is coming up is not ready yet, and has not failed.
        if (isLate || !(error instanceof Failure && error.code === "connection-errors")) throw error;
      }
    } else if (isLate) {
      const hint = target.fixedPort ? "" : ' An app that ignores PORT needs "port" in a config file.';
      throw new Failure("never-listened", `The server never listened on its port, in ${seconds}.${hint}`);
    }
    await Bun.sleep(pollMs);
  }
}
