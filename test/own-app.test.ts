import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../harness/launch/ports.ts";
import { BRIEF, codesOf, everythingIn, folder, harness, measured, nodePath, ROOT, SERVER } from "./support.ts";

const modes = (...names) => ["compare", ...names.map((name) => `app:node@24 --conditions=${name}`), "--entry", SERVER];
const project = (config, files = {}) =>
  join(
    folder({ "harness.jsonc": JSON.stringify(config), "server.cjs": readFileSync(SERVER), ...files }),
    "harness.jsonc",
  );
const upgrade = (env, ...more) =>
  measured(["upgrade", "22", "24", "--entry", SERVER, ...env.flatMap((pair) => ["--env", pair]), ...BRIEF, ...more]);

test("varying, empty and non-JSON responses, logging and a cluster are all measured", async () => {
  const { summary } = await measured([
    ...modes("varies", "empty", "text", "logs", "cluster"),
    "--env",
    "LISTEN_ON=localhost",
    ...BRIEF,
  ]);
  expect(summary.cells.map((cell) => cell.reason ?? cell.status)).toEqual(Array(5).fill("ok"));
  expect(codesOf(summary.cells[3])).toContain("heavy-output");
  const [single, , , , cluster] = summary.cells;
  expect(cluster.rssIdleBytes).toBeGreaterThan(2 * single.rssIdleBytes);
  // The primary is nearly idle, so this is the workers' time. Unpinned or unpaused, they would get more than one core's.
  expect(cluster.serverCpuShare).toBeWithin(0.3, 1.15);
});

test("an app that waits is measured solo, and the run says so", async () => {
  const { summary } = await measured([
    ...modes("waits", "waits"),
    "--rounds",
    "1",
    "--warmup",
    "600ms",
    "--duration",
    "500ms",
    "--connections",
    "8",
  ]);
  expect(summary.cells).toMatchObject(Array(2).fill({ schedule: "solo", limitedBy: "waiting" }));
  expect(summary.cells[0].rps).toBeLessThan((8 / 19) * 1000);
  expect(codesOf(summary)).toContain("solo-schedule");
});

test("a route of 50 ms gets windows of its size, and the right figures", async () => {
  const { summary } = await measured([...modes("slow", "slow"), "--rounds", "1", "--warmup", "100ms"]);
  for (const cell of summary.cells) {
    expect(cell.cpuUsPerRequest).toBeWithin(48_000, 60_000);
    expect(cell.rps).toBeLessThan(20.5);
    expect(codesOf(cell)).toContain("fewer-connections");
  }
});

test("npm start on a fixed port runs the chosen Node, with its flags, after the build", async () => {
  const port = await freePort();
  const files = { "package.json": '{ "scripts": { "start": "node built.cjs" } }', "app.env": `FIXED_PORT=${port}\r\n` };
  const config = project(
    {
      start: "npm start",
      build: "cp server.cjs built.cjs",
      port,
      envFile: "app.env",
      runtimeFlags: ["--conditions=empty"],
      readyPath: "/",
      requests: [{ name: "nothing", path: "/", status: 204 }],
    },
    files,
  );
  const { summary } = await measured(["compare", "app:node@22", "app:node@24", "--config", config, ...BRIEF]);
  expect(summary.cells).toMatchObject(Array(2).fill({ status: "ok", schedule: "solo", workload: "nothing" }));
  expect(codesOf(summary)).toContain("solo-schedule");

  using _ = Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } });
  expect(await harness(["upgrade", "22", "24", "--config", config])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`Port ${port}, which your app needs, is already in use`),
  });
});

test("a start command that runs another Node is caught", async () => {
  const { summary } = await measured([
    "startup",
    "--runtimes",
    "24",
    "--config",
    project({ start: `'${await nodePath("22")}' server.cjs` }),
  ]);
  expect(summary.startup[0]).toMatchObject({ status: "failed", code: "wrong-runtime" });
});

test("a native addon is named, and an install step for each runtime is the way out", async () => {
  const files = {
    "addon.c":
      "extern void node_module_register(void *); static struct { int version; unsigned flags; void *rest[7]; } module = { ABI };\n__attribute__((constructor)) static void init(void) { node_module_register(&module); }",
    "app.cjs":
      'try { require("./node_modules/fast/fast.node"); } catch (error) { if (/NODE_MODULE_VERSION/.test(error.message)) throw error; }\nrequire("./server.cjs");',
  };
  const compile =
    "mkdir -p node_modules/fast && cc -shared -fPIC -DABI=$(node -p process.versions.modules) addon.c -o node_modules/fast/fast.node";
  const run = async (step) =>
    (
      await measured([
        "startup",
        "--runtimes",
        "22,24",
        "--rounds",
        "1",
        "--config",
        project({ entry: "app.cjs", [step]: compile }, files),
      ])
    ).summary.startup;
  const [old, broken] = await run("build");
  expect([old.status, broken.code]).toEqual(["ok", "native-addon"]);
  expect(broken.reason).toMatch(/fast\.node of fast.*"install"/);
  expect((await run("install")).map((entry) => entry.status)).toEqual(["ok", "ok"]);
});

test("upgrade tells of new warnings, and measures at equal traffic", async () => {
  const { summary, status, out } = await upgrade(
    ["MODE=warns", "ONLY_ON=24"],
    "--rate",
    "200",
    "--fail-if-slower",
    "5%",
  );
  expect(summary.compatibility[1]).toMatchObject({
    works: true,
    differences: [],
    newWarnings: ["[DEP9999] DeprecationWarning: the old way is going"],
  });
  expect(summary.compatibility[1].heapLimitBytes).toBeGreaterThan(2 ** 28);
  expect(summary.equalTraffic.map(({ ratePerSecond }) => ratePerSecond)).toEqual([200, 200]);
  expect(summary.newConnections.length).toBe(2);
  expect([status, summary.gate.unsure.length]).toEqual([0, 1]);
  expect(readFileSync(join(out, "report.md"), "utf8")).toContain("The app works on Node 24");
});

test("upgrade tells of a response that differs, and of a rate that is not sustained", async () => {
  const { summary } = await upgrade(["MODE=differs", "ONLY_ON=24"], "--rate", "900000");
  expect(summary.compatibility[1].differences).toEqual([{ workload: "GET /", parts: ["body.message"] }]);
  expect(summary.equalTraffic.map(({ status }) => status)).toEqual(["not-sustained", "not-sustained"]);
});

test("an app that breaks on the new version fails the gate, and no secret is stored", async () => {
  const { summary, status, out, stderr } = await upgrade(
    ["MODE=dies", "ONLY_ON=24", "API_KEY=sesame-5821"],
    "--header",
    "Authorization: Bearer t0ken-9317x",
    "--fail-if-slower",
    "5%",
  );
  expect([status, summary.gate.failures]).toEqual([1, ["app:node@24 breaks"]]);
  expect(summary.cells[1].reason).toContain("giving up on [hidden] with [hidden]");
  expect(everythingIn(out) + stderr).not.toMatch(/sesame|t0ken/);
});

test("the example works on both versions, and its folder stays as it is", async () => {
  const example = join(ROOT, "examples/shop");
  const before = readdirSync(example);
  const { summary } = await measured([
    "compare",
    "app:node@22",
    "app:node@24",
    "--config",
    join(example, "harness.jsonc"),
    ...BRIEF,
  ]);
  expect(summary.cells.map((cell) => cell.reason ?? cell.workload)).toEqual(["product", "order", "product", "order"]);
  expect(readdirSync(example)).toEqual(before);
});
