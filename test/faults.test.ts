import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { platform } from "../harness/platform/index.ts";
import { OHA } from "../harness/tools/oha.ts";
import { BRIEF, codesOf, folder, measured, nodePath, SERVER, toolPath, until } from "./support.ts";

const AT_START = { exits: "exited", "never-listens": "never-listened", silent: "no-answer", daemon: "exited" };
const UNDER_LOAD = {
  dies: "exited",
  hangs: "no-answer",
  "hangs-some": "no-answer",
  500: "bad-status",
  429: "bad-status",
  "error-text": "wrong-answer",
  "same-size-error": "wrong-answer",
  resets: "connection-errors",
};
const FLAGGED = { "ignores-sigterm": "ignores-sigterm", "leaves-child": "left-child" };

const runtimesOf = (modes) => Object.keys(modes).map((mode) => `node@24 --conditions=${mode}`);
const causes = (outcomes) => outcomes.map((outcome) => outcome.code ?? outcome.status);

/** Also checks that every process which the fixture started is gone. */
async function run(args, options) {
  const pidFile = join(folder(), "pids");
  const result = await measured([...args, "--entry", SERVER, "--env", `PID_FILE=${pidFile}`], options);
  expect(readFileSync(pidFile, "utf8").trim().split("\n").map(Number).filter(platform.isAlive)).toEqual([]);
  return result;
}

const compare = (modes, ...more) =>
  run(["compare", "app:node@24", ...runtimesOf(modes).map((runtime) => `app:${runtime}`), ...more]);

describe("a misbehaving server gets its cause, and the sound one its figures", () => {
  const faults = { ...AT_START, ...UNDER_LOAD };

  test("in compare", async () => {
    const { summary, status } = await compare(faults, ...BRIEF, "--timeout", "2s");
    expect(causes(summary.cells)).toEqual(["ok", ...Object.values(faults)]);
    expect([status, summary.comparisons]).toEqual([3, []]);
    expect(summary.cells.find((cell) => cell.runtime.endsWith("exits")).reason).toContain("Error: no database");
    expect(summary.cells.filter((cell) => "rps" in cell).length).toBe(1);
  });

  test("in upgrade, on the solo schedule", async () => {
    const some = { exits: "exited", hangs: "no-answer", resets: "connection-errors" };
    const { summary } = await run([
      "upgrade",
      "24",
      ...runtimesOf(some),
      ...BRIEF,
      "--timeout",
      "2s",
      "--schedule",
      "solo",
    ]);
    expect(causes(summary.cells)).toEqual(["ok", ...Object.values(some)]);
  });

  test("in startup", async () => {
    const { summary, status } = await run([
      "startup",
      "--runtimes",
      ["node@24", ...runtimesOf(AT_START)].join(),
      "--timeout",
      "2s",
    ]);
    expect([status, causes(summary.startup)]).toEqual([3, ["ok", ...Object.values(AT_START)]]);
  });

  test("in all, where a canned answer does not pass either", async () => {
    const app = {
      "server.ts": `import { createRequire } from "node:module";\ncreateRequire(import.meta.url)(${JSON.stringify(SERVER)});`,
      "package.json": '{ "harness": { "description": "", "onBun": "node:http" } }',
    };
    const HARNESS_APPS = folder(Object.fromEntries(Object.entries(app).map(([name, text]) => [`odd/${name}`, text])));
    const runtimes = ["node@24", ...runtimesOf({ 500: 0, exits: 0, canned: 0 })].join();
    const { summary } = await measured(
      ["all", "--apps", "odd", "--runtimes", runtimes, "--workloads", "json,params", ...BRIEF],
      { env: { HARNESS_APPS } },
    );
    expect(causes(summary.cells.filter(({ workload }) => workload === "json"))).toEqual([
      "ok",
      "bad-status",
      "exited",
      "wrong-answer",
    ]);
    expect(summary.cells.at(-1).reason).toMatch(/GET \/users\/\d{3}\?fields=email answered/);
  });

  test("or a flag, if it only ends badly", async () => {
    const { summary } = await compare(FLAGGED, ...BRIEF);
    expect(causes(summary.cells)).toEqual(["ok", "ok", "ok"]);
    for (const [at, code] of Object.values(FLAGGED).entries()) expect(codesOf(summary.cells[at + 1])).toContain(code);
  });

  test("when it floods its output or grows without bound", async () => {
    const { summary } = await compare(
      { floods: 0, grows: 0 },
      "--rounds",
      "1",
      "--warmup",
      "2500ms",
      "--duration",
      "200ms",
      "--memory-limit",
      "250m",
      "--timeout",
      "60s",
    );
    expect(causes(summary.cells)).toEqual(["ok", "output-flood", "memory-limit"]);
  });
});

test("a connection that is reset while a server comes up does not fail its startup", async () => {
  const { summary } = await run(["startup", "--runtimes", "node@24 --conditions=resets-first"]);
  expect(summary.startup).toMatchObject([{ status: "ok", runs: 20 }]);
});

test("a stale server that shares the port through reusePort is noticed", async () => {
  const portFile = join(folder(), "port");
  const entry = join(
    folder({
      "s.cjs": `require("fs").writeFileSync(${JSON.stringify(portFile)}, process.env.PORT); require(${JSON.stringify(SERVER)});`,
    }),
    "s.cjs",
  );
  const running = measured([
    "compare",
    "app:node@24 --conditions=reuses-port",
    "app:node@24 --conditions=exits",
    "--entry",
    entry,
    "--rounds",
    "1",
    "--schedule",
    "solo",
    "--warmup",
    "0",
    "--duration",
    "3s",
  ]);
  // The fourth launch is the measured one, after two checks of the baseline and one of the candidate.
  const ports = new Set();
  await until(() => ports.add(existsSync(portFile) ? readFileSync(portFile, "utf8") || "0" : "0").size > 4);
  const stale = Bun.spawn([await nodePath("24"), SERVER], { env: { MODE: "reuses-port", PORT: [...ports].at(-1) } });
  try {
    expect((await running).summary.cells[0]).toMatchObject({ status: "failed", code: "shared-port" });
  } finally {
    stale.kill();
  }
});

describe("a broken tool fails the cell", () => {
  const withTool = (name, version, body) => ({
    env: {
      PATH: `${folder({ [name]: `#!/bin/sh\n[ "$1" = --version ] && exec echo ${name} ${version}\n${body}\n` })}:${process.env.PATH}`,
    },
  });

  test.concurrent.each([
    ["is killed", () => "kill -9 $$", "oha was killed by SIGKILL"],
    ["prints nonsense", () => "echo hello", "oha printed something other than its report"],
    ["is cut short", (oha) => `exec timeout --preserve-status -s INT 0.4 '${oha}' "$@"`, "ms was asked for"],
  ])("oha %s", async (_, script, reason) => {
    const args = ["calibrate", "node-http:node@24", "--rounds", "1", "--warmup", "2s"];
    const { summary, status } = await measured(args, withTool("oha", "1.16.0", script(await toolPath(OHA))));
    expect([status, summary.cells[0].code]).toEqual([3, "tool"]);
    expect(summary.cells[0].reason).toContain(reason);
  });

  test.concurrent.each([
    ["is killed", "kill -9 $$", "hyperfine was killed by SIGKILL"],
    ["prints nonsense", 'echo hello > "$7"', "something other than its report"],
    ["makes up its times", `echo '{"results":[{"times":[0.1,0.1]}]}' > "$7"`, "never saw"],
  ])("hyperfine %s", async (_, script, reason) => {
    const { summary, status } = await measured(
      ["startup", "--apps", "node-http", "--runtimes", "24"],
      withTool("hyperfine", "1.20.0", script),
    );
    expect([status, summary.startup[0].code]).toEqual([3, "tool"]);
    expect(summary.startup[0].reason).toContain(reason);
  });
});
