import { expect, test } from "bun:test";
import { chmodSync, copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { platform } from "../harness/platform/index.ts";
import { OHA } from "../harness/tools/oha.ts";
import { BRIEF, codesOf, folder, harness, measured, SERVER, toolPath } from "./support.ts";

const PAIR = ["compare", "node-http:node@24", "node-http:bun", "--workloads", "json", ...BRIEF];
const statuses = ({ summary }) => [...summary.cells, ...summary.startup].map((one) => one.reason ?? one.status);

test("the shell's options and proxy do not reach built-in apps, and no taskset is needed", async () => {
  let proxied = 0;
  using proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => new Response(`${++proxied}`, { status: 502 }),
  });
  const preload = join(folder({ "bad.cjs": 'if (process.env.PORT) throw new Error("injected");' }), "bad.cjs");

  const env = {
    NODE_OPTIONS: `--require ${preload}`,
    BUN_OPTIONS: `--preload=${preload}`,
    HTTP_PROXY: proxy.url.href,
    http_proxy: proxy.url.href,
    NO_PROXY: "",
    NO_COLOR: "1",
  };
  const { found } = JSON.parse((await harness(["doctor", "--json"])).stdout);
  const PATH = folder();
  for (const [name, link] of [
    ["node@24", "node"],
    ["oha", "oha"],
  ])
    symlinkSync(found.find((one) => one.name === name).path, join(PATH, link));
  expect(statuses(await measured(PAIR, { env: { ...env, PATH } }))).toEqual(["ok", "ok"]);
  expect(proxied).toBe(0);
});

test("paths with spaces, quotes, accents and $(…) stay text, and a stray .env is not read", async () => {
  const cwd = folder({ "sérver $(touch hit).cjs": readFileSync(SERVER), ".env": "MODE=exits\n" }, `it's "my" app`);
  const run = await measured(["startup", "--entry", "sérver $(touch hit).cjs", "--runtimes", "24,bun"], {
    cwd,
    env: { TMPDIR: folder({}, "tmp é'x") },
  });
  expect(statuses(run)).toEqual(["ok", "ok"]);
  expect(existsSync(join(cwd, "hit"))).toBe(false);
});

test("a low open-file limit is named before measuring", async () => {
  const { status, stderr } = await harness(PAIR, { via: ["sh", "-c", 'ulimit -n 100; exec "$@"', "sh"] });
  expect([status, stderr]).toEqual([2, expect.stringContaining("The open-file limit is 100")]);
});

test("a user who is not root and cannot write to the checkout gets results, or the cause", async () => {
  const via =
    process.getuid() === 0
      ? [
          "setpriv",
          "--reuid=65534",
          "--regid=65534",
          "--clear-groups",
          "--inh-caps=+dac_read_search",
          "--ambient-caps=+dac_read_search",
        ]
      : [];
  const home = mkdtempSync(join(tmpdir(), "harness-user-"));
  chmodSync(home, 0o777);
  try {
    const options = {
      via,
      env: { HARNESS_LOCK: join(home, "lock"), HARNESS_CACHE: join(home, "cache"), PATH: `${home}:/usr/bin:/bin` },
    };
    // The originals may be under root's home, where that user cannot look.
    copyFileSync(await toolPath(OHA), join(home, "oha"));
    copyFileSync(process.execPath, join(home, "bun"));
    const args = ["calibrate", "node-http:bun", ...BRIEF];
    expect(await harness([...args, "--out", join(home, "run")], options)).toMatchObject({ status: 0 });
    expect(await harness(args, { ...options, cwd: "/usr" })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("choose another folder with --out"),
    });
  } finally {
    rmSync(home, { recursive: true });
  }
});

test("one usable core works, with a warning", async () => {
  const run = await measured(PAIR, { via: ["taskset", "-c", String(platform.physicalCores()[0][0])] });
  expect(statuses(run)).toEqual(["ok", "ok"]);
  expect(codesOf(run.summary)).toContain("cores-shared");
});

test("the macOS side measures without pinning, and gives no CPU figure that its clock cannot", async () => {
  const run = await measured(["all", "--apps", "node-http", "--runtimes", "24", "--workloads", "json", ...BRIEF], {
    env: { HARNESS_PLATFORM: "portable" },
  });
  expect(statuses(run)).toEqual(["ok", "ok"]);
  expect(codesOf(run.summary)).toContain("cores-unpinned");
  expect(run.summary.cells[0].cpuUsPerRequest).toBeNull();
});
