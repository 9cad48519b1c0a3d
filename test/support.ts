import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { platform } from "../harness/platform/index.ts";
import { findTool } from "../harness/tools/provide.ts";
import { findRuntime } from "../runtimes/discover.ts";

export const ROOT = join(import.meta.dir, "..");
export const SERVER = join(import.meta.dir, "fixtures/server.cjs");
export const BRIEF = ["--rounds", "1", "--warmup", "100ms", "--duration", "200ms"];

const base = mkdtempSync(join(tmpdir(), "harness-test-"));
let count = 0;

export function removeFolders() {
  rmSync(base, { recursive: true, force: true });
}

/** A new folder with these files. Those that start with #! are executable. */
export function folder(files = {}, name = "folder") {
  const root = join(base, `${++count}`, name);
  mkdirSync(root, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
  return root;
}

export async function nodePath(range) {
  return (await findRuntime("node", range)).path;
}

export async function toolPath(recipe) {
  return (await findTool(recipe, () => {})).path;
}

/** Starts the real command line. It may install no runtime or tool, and has a machine lock of its own. */
export function start(
  args,
  {
    env = {},
    cwd = folder(),
    via = [],
    program = [process.execPath, "--no-env-file", join(ROOT, "harness/index.ts")],
  } = {},
) {
  const child = Bun.spawn([...via, ...program, ...args], {
    cwd,
    env: { ...process.env, NODE_ENV: undefined, HARNESS_SOURCES: "none", HARNESS_LOCK: join(folder(), "lock"), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let stderr = "";
  const reading = (async () => {
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) stderr += text;
  })();
  const done = Promise.all([new Response(child.stdout).text(), child.exited, reading]).then(([stdout, status]) => ({
    stdout,
    stderr,
    status,
  }));
  const said = (pattern) =>
    until(() => {
      if (pattern.test(stderr)) return true;
      if (child.exitCode !== null) throw new Error(`It ended without saying ${pattern}:\n${stderr}`);
    });
  return { child, done, said };
}

export function harness(args, options) {
  return start(args, options).done;
}

/** Runs a measuring command into a new folder, and adds its summary. */
export async function measured(args, options) {
  const out = join(folder(), "run");
  const result = await harness([...args, "--json", "--out", out], options);
  if (!result.stdout) throw new Error(`No summary, and exit status ${result.status}:\n${result.stderr}`);
  return { ...result, out, summary: JSON.parse(result.stdout) };
}

export async function until(test, limitMs = 60_000) {
  for (const deadline = Date.now() + limitMs; !test(); await Bun.sleep(10)) {
    if (Date.now() > deadline) throw new Error(`Still waiting after ${limitMs} ms for ${test}`);
  }
}

export function descendants(root) {
  const rows = platform.processes();
  const found = [root];
  for (const pid of found) found.push(...rows.filter((row) => row.parent === pid).map((row) => row.pid));
  return found.slice(1);
}

export function everythingIn(root) {
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join("\n");
}

export function codesOf(outcome) {
  return outcome.warnings.map(({ code }) => code);
}
