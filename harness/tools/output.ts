import type { z } from "zod";
import { Failure } from "../errors.ts";
import { lastLines, type Outcome } from "./command.ts";

/** Reads an outside tool's JSON. Anything but a clean exit and the expected shape is that tool's failure. */
export function parseToolOutput<T>(tool: string, schema: z.ZodType<T>, { stdout, stderr, problem }: Outcome): T {
  if (problem) throw new Failure("tool", `${tool} ${problem}. ${lastLines(stderr, 3)}`.trim());
  try {
    return schema.parse(JSON.parse(stdout));
  } catch {
    throw new Failure(
      "tool",
      `${tool} printed something other than its report: ${JSON.stringify(stdout.slice(0, 80))}`,
    );
  }
}
