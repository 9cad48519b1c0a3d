import type { Runtime } from "../../runtimes/identify.ts";
import { type Setup, USER_APP } from "../plan/plan.ts";
import type { Redact } from "../plan/secrets.ts";
import type { Env } from "../platform/children.ts";
import { cleanEnv } from "../tools/command.ts";
import type { HttpRequest } from "../tools/generator.ts";
import type { InstalledApp } from "./install-app.ts";

/** How to start a setup. Built-in apps and a user's own differ in nothing but these values. */
export interface Target {
  setup: Setup;
  runtime: Runtime;
  /** Every flag that the runtime gets. */
  flags: string[];
  argv: string[];
  cwd: string;
  env: Env;
  fixedPort?: number;
  ready?: HttpRequest;
  readyTimeoutMs?: number;
  redact: Redact;
}

/** Bun alone would read .env files and fetch missing packages, and the two runtimes would run different programs. */
export function runtimeFlags(runtime: Runtime, flags: string[]): string[] {
  return runtime.kind === "bun" ? ["--no-env-file", "--no-install", ...flags] : flags;
}

export function builtInTarget(setup: Setup, runtime: Runtime, app: InstalledApp): Target {
  const flags = runtimeFlags(runtime, setup.flags);
  // Node has no compile cache by default, so Bun's is off.
  const env = { ...cleanEnv(), NODE_ENV: "production", BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" };
  return {
    setup,
    runtime,
    flags,
    argv: [runtime.path, ...flags, app.entry],
    cwd: app.folder,
    env,
    redact: (text) => text,
  };
}

/**
 * V8 takes a pause of seconds for idleness. It then shrinks its heap and drops compiled code, as it never does under
 * sustained load: Express on Node 20 and 22 lost up to a third of the next window. A user's app is left as it is.
 */
export function forLongPauses(target: Target): Target {
  if (target.runtime.kind !== "node" || target.setup.app === USER_APP) return target;
  return { ...target, argv: target.argv.toSpliced(1, 0, "--no-memory-reducer") };
}
