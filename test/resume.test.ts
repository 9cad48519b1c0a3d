import { expect, test } from "bun:test";
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { platform } from "../harness/platform/index.ts";
import { readKernelFile } from "../harness/platform/linux-files.ts";
import { BRIEF, codesOf, descendants, folder, harness, SERVER, start, until } from "./support.ts";

const SECRETS = ["--header", "Authorization: Bearer open-sesame", "--env", "TOKEN=open-sesame"];
const isPaused = (pid) => /\) T /.test(readKernelFile(`/proc/${pid}/stat`));

function begin() {
  const app = folder({ "server.cjs": readFileSync(SERVER) });
  const out = join(folder(), "run");
  const args = [
    "compare",
    "app:node@24 --conditions=leaves-child",
    "app:node@24",
    "--entry",
    join(app, "server.cjs"),
    ...SECRETS,
  ];
  return {
    ...start([...args, "--rounds", "2", "--warmup", "100ms", "--duration", "400ms", "--out", out, "--json"], {
      cwd: app,
      env: { PID_FILE: join(app, "pids") },
    }),
    app,
    out,
  };
}

/** Ends a run in its second round while a server is paused, and checks that nothing outlives it. */
async function cutShort(signal) {
  const run = begin();
  await run.said(/Round 2/);
  let children = [];
  await until(() => {
    children = descendants(run.child.pid);
    return children.some(isPaused);
  });
  run.child.kill(signal);
  const { status } = await run.done;
  // The servers name themselves too, since one may have been started in the very moment of the kill.
  await Bun.sleep(500);
  const servers = readFileSync(join(run.app, "pids"), "utf8").trim().split("\n").map(Number);
  await until(() => ![...children, ...servers].some(platform.isAlive), 4500);
  return { ...run, status };
}

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s leaves no process, and keeps the rounds taken", async (signal) => {
  const { status, out } = await cutShort(signal);
  const summary = JSON.parse(readFileSync(join(out, "summary.json"), "utf8"));
  expect([status, summary.complete, summary.cells.map((cell) => cell.rounds)]).toEqual([130, false, [1, 1]]);
  expect(readFileSync(join(out, "report.md"), "utf8")).toContain("(partial run)");
});

test("after SIGKILL and a torn line, resume asks for the secrets, refuses a change, and finishes", async () => {
  const { out, app } = await cutShort("SIGKILL");
  const samples = join(out, "samples.jsonl");
  const kept = readFileSync(samples, "utf8");
  appendFileSync(samples, '{"step":"round/1/0","at":"20');
  const refusal = async (folderOfRun, ...flags) => {
    const { status, stderr } = await harness(["resume", folderOfRun, ...flags]);
    expect(status).toBe(2);
    return stderr;
  };
  const edited = (file, from, to) => {
    const copy = folder();
    cpSync(out, copy, { recursive: true });
    writeFileSync(join(copy, file), readFileSync(join(out, file), "utf8").replace(from, to));
    return refusal(copy, ...SECRETS);
  };

  expect(await refusal(out)).toContain("--header 'authorization: …' --env TOKEN=…");
  expect(await edited("environment.json", /"cpu": "[^"]*"/, '"cpu": "Z80"')).toContain("machine CPU: was Z80");
  expect(await edited("environment.json", /"version": "24[^"]*"/, '"version": "24.0.1"')).toContain(
    "runtime node@24: was 24.0.1",
  );
  expect(await edited("plan.json", '"format": 1', '"format": 2')).toContain("has format 2");
  expect(await edited("samples.jsonl", '"type":"load"', '"type":"lo')).toMatch(/samples\.jsonl:4 is damaged/);
  appendFileSync(join(app, "server.cjs"), "\n");
  expect(await refusal(out, ...SECRETS)).toContain("app app: was code");
  cpSync(SERVER, join(app, "server.cjs"));

  const { status, stdout } = await harness(["resume", out, ...SECRETS, "--json"]);
  expect([status, JSON.parse(stdout).complete, JSON.parse(stdout).cells.map((cell) => cell.rounds)]).toEqual([
    0,
    true,
    [2, 2],
  ]);
  expect(readFileSync(samples, "utf8")).toStartWith(kept);
});

test("a write that fails ends the run with a message, and resume goes on", async () => {
  const out = join(folder(), "run");
  const args = [
    "calibrate",
    "node-http:node@24",
    "--rounds",
    "2",
    "--warmup",
    "100ms",
    "--duration",
    "100ms",
    "--out",
    out,
  ];
  const run = start(args);
  await run.said(/Round 2/);
  const samples = join(out, "samples.jsonl");
  const kept = readFileSync(samples);
  Bun.spawnSync(["ln", "-sf", "/dev/full", samples]);
  expect(await run.done).toMatchObject({ status: 3, stderr: expect.stringContaining("the disk is full") });
  Bun.spawnSync(["rm", samples]);
  writeFileSync(samples, kept);
  expect(JSON.parse((await harness(["resume", out, "--json"])).stdout).cells[0].rounds).toBe(2);
});

test("a round that spans a stop and a continue is measured again, and the run says so", async () => {
  const run = begin();
  await run.said(/Round 2/);
  await Bun.sleep(300);
  run.child.kill("SIGSTOP");
  await Bun.sleep(300);
  run.child.kill("SIGCONT");
  const summary = JSON.parse((await run.done).stdout);
  expect(codesOf(summary)).toContain("repeated");
  expect(summary.cells.map((cell) => cell.rounds)).toEqual([2, 2]);
});

test("a second harness waits for the first", async () => {
  const env = { HARNESS_LOCK: join(folder(), "lock") };
  const args = ["calibrate", "node-http:node@24", ...BRIEF];
  const first = start(args, { env });
  await first.said(/Checking/);
  first.child.kill("SIGSTOP");
  const second = start(args, { env });
  await second.said(/Another harness is running/);
  first.child.kill("SIGCONT");
  await second.said(/Checking/);
  expect(first.child.exitCode ?? (await first.done).status).toBe(0);
  expect((await second.done).status).toBe(0);
});
