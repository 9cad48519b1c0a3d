import { createLogUpdate } from "log-update";
import { formatTime } from "../report/format.ts";

const status = process.stderr.isTTY ? createLogUpdate(process.stderr, { showCursor: true }) : null;

// A closed terminal or pipe must not end a run that is saving its results.
process.stderr.on("error", () => {});
process.stdout.on("error", () => {});

export function clearProgress(): void {
  status?.clear();
}

export function say(message: string): void {
  clearProgress();
  process.stderr.write(`${message}\n`);
}

/** Redraws only when a step begins, so that it costs nothing while measuring. */
export function showStep(label: string, remainingMs: number): void {
  const line = `${label} (about ${formatTime(remainingMs)} left)`;
  if (status) status(line);
  else say(line);
}

/** Resolves once the text has left the process, which `process.exit` does not wait for. */
export function print(text: string): Promise<void> {
  clearProgress();
  return new Promise((resolve) => process.stdout.write(`${text}\n`, () => resolve()));
}
