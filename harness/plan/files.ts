import { readFileSync, statSync } from "node:fs";
import bytes from "bytes";
import { InputError, messageOf } from "../errors.ts";
import { LIMITS } from "./limits.ts";

export function readUserFile(path: string, what: string, limitBytes: number): Buffer<ArrayBuffer> {
  let problem: string;
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= limitBytes) return readFileSync(path);
    problem = stats.isFile() ? `is larger than the limit of ${bytes(limitBytes)}` : "is not a file";
  } catch (error) {
    problem =
      (error as NodeJS.ErrnoException).code === "ENOENT" ? "does not exist" : `cannot be read: ${messageOf(error)}`;
  }
  throw new InputError(`The ${what} ${path} ${problem}.`);
}

export function readUserText(path: string, what: string, limitBytes: number = LIMITS.configBytes): string {
  const text = new TextDecoder().decode(readUserFile(path, what, limitBytes));
  if (/[\0\uFFFD]/.test(text)) throw new InputError(`The ${what} ${path} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}
