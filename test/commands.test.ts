import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cacheRoot } from "../harness/tools/cache.ts";
import { BRIEF, codesOf, folder, harness, measured, nodePath, SERVER } from "./support.ts";

test("all measures real servers, goes on past what cannot run, and can be rebuilt from its samples", async () => {
  const { summary, status, out } = await measured([
    "all",
    "--apps",
    "bun-serve,node-http",
    "--runtimes",
    "node@24,bun",
    "--workloads",
    "params,post",
    ...BRIEF,
  ]);
  expect([status, summary.format, summary.complete]).toEqual([0, 1, true]);
  expect(summary.cells.map((cell) => cell.status)).toEqual([...Array(2).fill("unsupported"), ...Array(6).fill("ok")]);
  expect(summary.cells[0]).not.toHaveProperty("rps");
  for (const cell of summary.cells.slice(2)) {
    expect(cell.rps).toBeGreaterThan(100);
    expect(cell.p50Ms <= cell.p99Ms && cell.p99Ms <= cell.maxMs).toBe(true);
    expect((cell.rps * cell.cpuUsPerRequest) / 1e6).toBeCloseTo(cell.serverCpuShare, 5);
    expect(cell.rssPeakBytes).toBeGreaterThan(1e7);
  }
  expect(summary.startup.map((entry) => entry.runs)).toEqual([undefined, 20, 20, 20]);

  const names = ["summary.json", "report.md", "report.html", "results.csv", "charts/startup.svg"];
  const read = () => names.map((name) => readFileSync(join(out, name), "utf8"));
  const written = read();
  for (const name of names) rmSync(join(out, name));
  expect((await harness(["report", out])).stdout).toContain(
    "on Bun.serve: bun-serve; through Bun's node:http: node-http",
  );
  expect(read()).toEqual(written);
  expect((await harness(["diff", out, out])).stdout).toContain("Machine, versions and settings are the same");
});

test("a pair outside its engines is unsupported if it fails, and footnoted if it works; a missing runtime fails alone", async () => {
  const { summary, status } = await measured([
    "compare",
    "hono:node@18",
    "nest-fastify:node@18",
    "hono:node@19",
    "--workloads",
    "json",
    "--schedule",
    "solo",
    ...BRIEF,
  ]);
  expect(codesOf(summary.cells[0])).toContain("outside-engines");
  expect(summary.cells).toMatchObject([
    { status: "ok", schedule: "solo" },
    { status: "unsupported" },
    { status: "failed", code: "install" },
  ]);
  expect(summary.cells[1].reason).toContain("ERR_REQUIRE_ESM");
  expect(status).toBe(3);
});

test("a binary in the home folder is a runtime, and its stored path does not name that folder", async () => {
  const path = await nodePath("22");
  const { summary } = await measured(["calibrate", `node-http:${path}`, ...BRIEF], {
    env: { HOME: join(path, "../../.."), HARNESS_CACHE: cacheRoot() },
  });
  expect(summary.cells[0]).toMatchObject({ status: "ok", runtime: path, runtimeVersion: expect.stringMatching(/^22/) });
  expect(summary.runtimes[path].path).toStartWith("~/");
});

test("a run in which nothing can be installed still reports why", async () => {
  const { summary, status } = await measured(["all", "--apps", "node-http", "--runtimes", "19", "--workloads", "json"]);
  expect([status, summary.cells[0].code, summary.startup[0].code]).toEqual([3, "install", "install"]);
});

test("a server with several times the work is slower, and its profile says where", async () => {
  const args = [
    "compare",
    "app:node@24",
    "app:node@24 --conditions=slower",
    "--entry",
    SERVER,
    "--profile",
    "--rounds",
    "4",
    "--warmup",
    "300ms",
    "--duration",
    "200ms",
  ];
  const { summary, out } = await measured(args);
  expect(summary.comparisons.map(({ verdict }) => verdict)).toEqual(["slower", "slower"]);
  expect(summary.profileDifferences[0].functions.map(({ name }) => name).join()).toMatch(/sendAfterWork|cpuUsage/);
  expect(summary.profiles.map(({ files }) => existsSync(join(out, files[0])))).toEqual([true, true]);
});

test("two versions of a package are compared in one run, and Bun can be profiled", async () => {
  const { summary } = await measured([
    "compare",
    "hono:bun",
    "--with",
    "hono@4.13.13",
    "--with",
    "hono@5.0.3",
    "--workloads",
    "json",
    "--profile",
    ...BRIEF,
  ]);
  expect(Object.values(summary.apps).map(({ packages }) => packages.hono)).toEqual(["4.13.13", "5.0.3"]);
  expect(summary.comparisons[0]).toMatchObject({ baseline: "hono+hono@4.13.13:bun", candidate: "hono+hono@5.0.3:bun" });
  expect(summary.profiles[0].byOwner.map(({ owner }) => owner)).toContain("hono");
});

test("calibrate measures a setup against itself", async () => {
  const { summary } = await measured([
    "calibrate",
    "node-http:node@24",
    "--rounds",
    "2",
    "--warmup",
    "100ms",
    "--duration",
    "100ms",
  ]);
  expect(summary.comparisons[0]).toMatchObject({
    baseline: "node-http:node@24",
    candidate: "node-http:node@24",
    rounds: 2,
  });
  const changes = summary.calibration[0].detectable.map(({ change }) => change);
  expect(changes.length).toBe(5);
  expect(changes).toEqual(changes.toSorted((a, b) => b - a));
});

test("autocannon is named, and held to the same checks", async () => {
  const args = [
    "compare",
    "app:node@24",
    "app:node@24 --conditions=error-text",
    "--entry",
    SERVER,
    "--generator",
    "autocannon",
    "--rounds",
    "1",
    "--warmup",
    "0",
    "--duration",
    "2s",
  ];
  const { summary } = await measured(args);
  expect(summary.tools).toEqual({ autocannon: "9.0.0" });
  expect(summary.cells).toMatchObject([{ status: "ok" }, { status: "failed", code: "wrong-answer" }]);
});

test("adapter splits the gap, and a rung that rejects a size fails", async () => {
  const { summary, status } = await measured(["adapter", "--sizes", "907,1025k", "--paths", "json", ...BRIEF]);
  const failed = summary.cells.filter((cell) => cell.status !== "ok");
  expect(failed).toMatchObject([{ app: "fastify", workload: "post-1025k" }]);
  expect(failed[0].reason).toContain("413");
  expect(status).toBe(3);
  const { gap, byLayer } = summary.adapter.splits.find(({ workload }) => workload === "post");
  expect(byLayer.reduce((total, part) => total + part.us, 0)).toBeCloseTo(gap.us, 6);
  expect(summary.comparisons).toContainEqual(
    expect.objectContaining({
      baseline: "hono:node@24",
      candidate: "hono:bun",
      workload: "post",
      metric: "throughput",
    }),
  );
});

test("V8's memory reducer is off only for a built-in app in a group of more than two", async () => {
  const log = join(folder(), "flags");
  const server = `require("node:fs").appendFileSync(${JSON.stringify(log)}, process.execArgv + "\\n");
require(${JSON.stringify(SERVER)});`;
  const entry = join(folder({ "server.cjs": server }), "server.cjs");
  const HARNESS_APPS = folder({
    "told/server.ts": `import { createRequire } from "node:module";\ncreateRequire(import.meta.url)(${JSON.stringify(entry)});`,
    "told/package.json": '{ "harness": { "description": "", "onBun": "node:http" } }',
  });
  const launchesWithIt = async (...args) => {
    await measured(["compare", ...args, "--workloads", "json", ...BRIEF], { env: { HARNESS_APPS } });
    const launches = readFileSync(log, "utf8").split("\n");
    rmSync(log);
    return launches.filter((flags) => flags.includes("--no-memory-reducer")).length;
  };
  expect(await launchesWithIt("told:node@22", "told:node@24")).toBe(0);
  expect(await launchesWithIt("told:node@22", "told:node@24", "app:node@24", "--entry", entry)).toBe(2);
});
