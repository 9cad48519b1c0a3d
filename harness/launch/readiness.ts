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

interface Ready {
  origin: string;
  answer: Answer;
}

const UNAVAILABLE = 503;

/** Null while the server is not ready. On the last attempt that is a failure, which names the cause. */
async function attempt({ target, port, first, timeoutMs }: Wait, isLast: boolean): Promise<Ready | null> {
  const seconds = `${Math.round(timeoutMs / 100) / 10} s`;
  const origin = await listeningAt(port);
  if (!origin) {
    if (!isLast) return null;
    const hint = target.fixedPort ? "" : ' An app that ignores PORT needs "port" in a config file.';
    throw new Failure("never-listened", `The server never listened on its port, in ${seconds}.${hint}`);
  }
  const ready = target.ready && (await ask(origin, target.ready, timeoutMs));
  if (ready && !isSuccess(ready.status)) {
    if (!isLast) return null;
    throw new Failure(
      "bad-status",
      `The readiness path ${target.ready?.path} still got status ${ready.status} after ${seconds}.`,
    );
  }
  const answer = await ask(origin, first, timeoutMs);
  return answer.status !== UNAVAILABLE || isLast ? { origin, answer } : null;
}

/** Waits until the server listens, passes its readiness path and answers `first` with anything but 503. */
export async function untilAnswering(wait: Wait): Promise<Ready> {
  const timeoutMs = wait.target.readyTimeoutMs ?? wait.timeoutMs;
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    wait.assertAlive();
    const isLast = performance.now() > deadline;
    const ready = await attempt({ ...wait, timeoutMs }, isLast).catch((error) => {
      // A server that drops a connection while it is coming up is not ready yet, and has not failed.
      if (isLast || !(error instanceof Failure && error.code === "connection-errors")) throw error;
    });
    if (ready) return ready;
    await Bun.sleep(wait.pollMs);
  }
}
