import { killChildren } from "../platform/children.ts";

const { promise, resolve } = Promise.withResolvers<"interrupted">();
let hasHappened = false;

/** Resolves on Ctrl-C, SIGTERM or a closed terminal, once every child has been killed. */
const interruption: Promise<"interrupted"> = promise;

export function isInterrupted(): boolean {
  return hasHappened;
}

export function listenForInterruption(): void {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      hasHappened = true;
      killChildren();
      resolve("interrupted");
    });
  }
}

/** Work that is cut short fails in ways that mean nothing, so only the interruption is reported. */
export function untilInterrupted<T>(work: Promise<T>): Promise<T | "interrupted"> {
  return Promise.race([interruption, work]);
}
