import { Failure } from "../errors.ts";
import type { Redact } from "../plan/secrets.ts";
import { lastLines } from "../tools/command.ts";

const FOREIGN_ADDON = /NODE_MODULE_VERSION|ERR_DLOPEN_FAILED|undefined symbol: |Module did not self-register/;

/** Adds the end of the server's output to a failure, and names a native addon if that is the cause. */
export function withOutput(failure: Failure, output: string, redact: Redact): Failure {
  const text = redact(output);
  if (FOREIGN_ADDON.test(text)) {
    const addon = /[^/'"\s]+\.node\b/.exec(text)?.[0] ?? "";
    const owner = /node_modules\/((?:@[^/]+\/)?[^/]+)\/(?:(?!node_modules)\S)*\.node\b/.exec(text)?.[1];
    failure = new Failure(
      "native-addon",
      `The native addon ${addon}${owner ? ` of ${owner}` : ""} was built for another runtime. Add "install": "npm ci" to a config file, and it is installed for each runtime in a copy of the folder.`,
    );
  }
  // An uncaught error's message comes before its stack, which would push it out of the last lines.
  const end = lastLines(text.replace(/^( +at .*\n)(?: +at .*\n)+/gm, "$1"));
  if (end.trim()) failure.message += `\nIts output ended:\n${end}`;
  return failure;
}

/** The warnings and deprecations that Node printed, without the process id that would make each one unique. */
export function runtimeWarnings(output: string, redact: Redact): string[] {
  const found = [...output.matchAll(/^\(node:\d+\) (.+)$/gm)].map(([, text = ""]) => redact(text).slice(0, 300));
  return [...new Set(found)].slice(0, 20);
}
