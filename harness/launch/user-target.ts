import {
  cpSync,
  type Dirent,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, delimiter, dirname, join, relative, resolve } from "node:path";
import type { Runtime } from "../../runtimes/identify.ts";
import { InputError, SetupError } from "../errors.ts";
import type { Setup } from "../plan/plan.ts";
import type { UserApp } from "../plan/user-app.ts";
import { httpRequest } from "../plan/workloads.ts";
import { type Env, scratchPath } from "../platform/children.ts";
import type { AppFacts } from "../store/environment.ts";
import type { Say } from "../tools/cache.ts";
import { lastLines, startCommand } from "../tools/command.ts";
import { shellWords } from "../tools/hyperfine.ts";
import { runtimeFlags, type Target } from "./target.ts";

/** The app's environment, in which `node` is the chosen runtime with its flags. */
function environmentFor(app: UserApp, runtime: Runtime, flags: string[]): Env {
  const shims = scratchPath("bin");
  mkdirSync(shims);
  for (const name of new Set(["node", runtime.kind])) {
    // Bun behaves as Node only when it is started under that name, which a link keeps and a script would not.
    if (flags.length === 0 || runtime.kind === "bun") symlinkSync(runtime.path, join(shims, name));
    else
      writeFileSync(join(shims, name), `#!/bin/sh\nexec ${shellWords([runtime.path, ...flags])} "$@"\n`, {
        mode: 0o755,
      });
  }
  const env: Env = { NODE_ENV: "production", ...process.env, BUN_PORT: undefined, ...app.env };
  if (runtime.kind === "bun" && flags.length > 0)
    env.BUN_OPTIONS = [env.BUN_OPTIONS, ...flags].filter(Boolean).join(" ");
  const PATH = [shims, dirname(runtime.path), join(app.folder, "node_modules/.bin"), env.PATH].join(delimiter);
  return { ...env, PATH, NODE: undefined, npm_node_execpath: undefined };
}

async function runStep(
  app: UserApp,
  step: "install" | "build",
  cwd: string,
  runtime: Runtime,
  say: Say,
): Promise<void> {
  const command = app[step];
  if (!command) return;
  say(`Running the ${step} step with ${runtime.kind} ${runtime.version}`);
  // NODE_ENV=production would make npm leave out the tools that a build needs.
  const env = { ...environmentFor(app, runtime, []), NODE_ENV: app.env.NODE_ENV ?? process.env.NODE_ENV };
  const { stdout, stderr, problem } = await startCommand(["/bin/sh", "-c", command], { cwd, env }).outcome;
  if (problem) throw new SetupError(`The ${step} step ${problem}:\n${lastLines(app.redact(stdout + stderr))}`);
}

/** Builds the app once where it is, or with an install step, in a copy for each runtime. Returns the folder to run in. */
export function userFolders(app: UserApp, say: Say): (runtime: Runtime) => Promise<string> {
  const prepared = new Map<string, Promise<string>>();
  const prepare = async (runtime: Runtime): Promise<string> => {
    const folder = app.install ? scratchPath("app") : app.folder;
    const filter = (path: string): boolean => !["node_modules", ".git"].includes(basename(path));
    if (app.install) cpSync(app.folder, folder, { recursive: true, verbatimSymlinks: true, filter });
    await runStep(app, "install", folder, runtime, say);
    await runStep(app, "build", folder, runtime, say);
    return folder;
  };
  return (runtime) => {
    const key = app.install ? runtime.path : "";
    const folder = prepared.get(key) ?? prepare(runtime);
    prepared.set(key, folder);
    return folder;
  };
}

export function userTarget(setup: Setup, runtime: Runtime, app: UserApp, cwd: string): Target {
  const flags = runtimeFlags(runtime, [...app.runtimeFlags, ...setup.flags]);
  const entry = app.entry && resolve(cwd, relative(app.folder, app.entry));
  if (entry && !existsSync(entry)) throw new InputError(`The entry ${app.entry} does not exist after the build step.`);
  return {
    setup,
    runtime,
    flags,
    argv: entry ? [runtime.path, ...flags, entry] : ["/bin/sh", "-c", app.start ?? ""],
    cwd,
    env: environmentFor(app, runtime, entry ? [] : flags),
    fixedPort: app.port,
    ready: app.readyPath ? httpRequest("GET", app.readyPath, app.headers, null) : undefined,
    readyTimeoutMs: app.readyTimeout,
    redact: app.redact,
  };
}

const CODE = /\.([cm]?[jt]sx?|node)$|^(package(-lock)?\.json|bun\.lock|yarn\.lock|pnpm-lock\.yaml)$/;
const MAX_VISITED = 20_000;

function codeFiles(root: string): string[] {
  const files: string[] = [];
  const folders = [root];
  let visited = 0;
  for (const folder of folders) {
    if (visited > MAX_VISITED) break;
    let entries: Dirent[];
    try {
      entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => a.name.localeCompare(b.name));
    } catch {
      // What the user cannot read, such as a database's volume, is not the app's code.
      continue;
    }
    visited += entries.length;
    for (const entry of entries.filter(({ name }) => name !== "node_modules" && !name.startsWith("."))) {
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
      else if (entry.isFile() && CODE.test(entry.name)) files.push(join(folder, entry.name));
    }
  }
  return files;
}

/** The fingerprint lets `resume` notice a changed app. It leaves out secrets, which may have been renewed. */
export function userAppFacts(app: UserApp): AppFacts {
  const hash = new Bun.SHA256();
  const entry = app.entry && existsSync(app.entry) ? [app.entry] : [];
  for (const file of [...entry, ...codeFiles(app.folder)])
    hash.update(relative(app.folder, file)).update(readFileSync(file));
  for (const { planned, live } of app.workloads) hash.update(planned.description).update(live.main.request.body ?? "");
  hash.update(
    JSON.stringify([app.start, app.runtimeFlags, app.port, app.build, app.install, Object.keys(app.env).sort()]),
  );
  return { fingerprint: hash.digest("hex"), packages: {}, installBytes: null, packageCount: null, onBun: null };
}
