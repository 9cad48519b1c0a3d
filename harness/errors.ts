export const EXIT = { done: 0, gateFailed: 1, badInput: 2, failed: 3, interrupted: 130 } as const;

/** The user asked for something that makes no sense. */
export class InputError extends Error {}

/** The machine, an install or an outside tool stands in the way. */
export class SetupError extends Error {}

export type FailureCode =
  | "install"
  | "exited"
  | "never-listened"
  | "no-answer"
  | "bad-status"
  | "wrong-answer"
  | "connection-errors"
  | "native-addon"
  | "wrong-runtime"
  | "shared-port"
  | "output-flood"
  | "memory-limit"
  | "tool";

/** A measurement that must not become a number. */
export class Failure extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function unknownChoice(what: string, given: string, choices: readonly string[]): InputError {
  return new InputError(`Unknown ${what} "${given}". Choose from: ${choices.join(", ")}.`);
}
