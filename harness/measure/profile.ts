import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import { type CellKey, cellId, must } from "../plan/plan.ts";
import { type Env, scratchPath } from "../platform/children.ts";
import type { RunRecord } from "../store/records.ts";
import { saving } from "../store/run-folder.ts";
import type { Bench } from "./bench.ts";
import { cpuProfileSchema, framesOf } from "./cpuprofile.ts";
import type { History } from "./history.ts";
import { Runner, withWarmRunners } from "./runner.ts";
import { loadAlone } from "./window.ts";

export const PROFILE_MS = 2500;
const HOOK_DELAY_MS = 200;

/** Through the environment, so that the hook also reaches workers and what a start command runs. */
function hookEnv(bench: Bench, setup: string, folder: string): Env {
  const { runtime, env } = must(bench.targets.get(setup), setup);
  // A copy, since the harness's own path may hold spaces and quotes that these variables cannot carry.
  const hook = join(folder, "profile-hook.cjs");
  writeFileSync(hook, readFileSync(join(import.meta.dir, "profile-hook.cjs")));
  const [name, flag] =
    runtime.kind === "bun"
      ? ["BUN_OPTIONS", `--preload=${hook}`]
      : ["NODE_OPTIONS", `--require ${JSON.stringify(hook)}`];
  return { HARNESS_PROFILE: folder, [name]: `${env[name] ?? ""} ${flag}`.trim() };
}

async function writtenProfiles(folder: string): Promise<string[]> {
  let files: string[] = [];
  for (let tries = 0; tries < 25; tries++) {
    await Bun.sleep(HOOK_DELAY_MS);
    const now = readdirSync(folder).filter((name) => name.endsWith(".cpuprofile"));
    if (now.length > 0 && now.length === files.length) break;
    files = now;
  }
  return files.map((name) => readFileSync(join(folder, name), "utf8"));
}

/** Profiles one cell in a process of its own. Nothing here is timed, and a failure costs only the profile. */
export async function profileCell(bench: Bench, history: History, key: CellKey, runFolder: string): Promise<RunRecord> {
  const folder = scratchPath("profile");
  mkdirSync(folder);
  const problems: RunRecord[] = [];
  const runner = new Runner(bench, { setup: key.setup, heats: [key.workload] }, problems);
  let texts: string[] = [];
  let responses = 0;
  const work = (): Promise<void> =>
    runner.with(key.workload, async (cell) => {
      writeFileSync(join(folder, "on"), "");
      await Bun.sleep(HOOK_DELAY_MS);
      responses = (await loadAlone(bench, cell, PROFILE_MS)).responses;
      rmSync(join(folder, "on"));
      texts = await writtenProfiles(folder);
    });
  await withWarmRunners([runner], history, work, hookEnv(bench, key.setup, folder));

  const missing = (cause: string): RunRecord => ({
    type: "notice",
    ...key,
    code: "no-profile",
    message: `No CPU profile: ${cause}`,
  });
  if (texts.length === 0)
    return missing(problems.find((record) => record.type === "failure")?.reason ?? "the runtime wrote none.");
  const { redact } = must(bench.targets.get(key.setup), key.setup);
  const stem = `${`${key.setup}-${key.workload}`.replace(/[^\w.@-]+/g, "-").slice(0, 80)}-${Bun.hash.crc32(cellId(key)).toString(16)}`;
  const files = texts.map((_, index) => `profiles/${stem}${index > 0 ? `-${index + 1}` : ""}.cpuprofile`);
  saving(runFolder, () => {
    mkdirSync(join(runFolder, "profiles"), { recursive: true });
    for (const [index, file] of files.entries()) writeFileSync(join(runFolder, file), texts[index] ?? "");
  });
  try {
    const frames = framesOf(texts.map((text) => cpuProfileSchema.parse(JSON.parse(text))));
    return {
      type: "profile",
      ...key,
      files,
      responses,
      frames: frames.map((frame) => ({ ...frame, name: redact(frame.name) })),
    };
  } catch (error) {
    return missing(messageOf(error));
  }
}
