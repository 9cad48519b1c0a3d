import { afterAll, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { HYPERFINE } from "../harness/tools/hyperfine.ts";
import { OHA } from "../harness/tools/oha.ts";
import { testTool } from "../test/setup.ts";
import { folder, nodePath, ROOT, start, toolPath, until } from "../test/support.ts";
import { parseRuntime } from "./spec.ts";

const real = await nodePath("22");
const version = Bun.spawnSync([real, "-p", "process.versions.node"]).stdout.toString().trim();
const shim = `#!/bin/sh\nexec '${real}' "$@"\n`;
const stem = `node-v${version}-${process.platform}-${process.arch}`;

const packed = folder({ [`${stem}/bin/node`]: shim, "hyperfine/hyperfine": readFileSync(await toolPath(HYPERFINE)) });
Bun.spawnSync(["chmod", "+x", join(packed, "hyperfine/hyperfine")]);
const tar = (flag, name) => Bun.spawnSync(["tar", flag, "-", name], { cwd: packed }).stdout;
const files = {
  "index.json": JSON.stringify(
    ["v24.0.0", `v${version}`, "v22.0.0"].map((name) => ({ version: name, lts: false, date: "2026-01-01", files: [] })),
  ),
  [`${stem}.tar.gz`]: tar("-czf", stem),
  [`${stem}.tar.xz`]: tar("-cJf", stem),
  [HYPERFINE.asset]: tar("-czf", "hyperfine"),
  [OHA.asset]: readFileSync(await toolPath(OHA)),
};
files["SHASUMS256.txt"] = `${Bun.SHA256.hash(files[`${stem}.tar.gz`], "hex")}  ${stem}.tar.gz\n`;

/** A mirror whose first path segment says how it misbehaves with archives. */
const hits = [];
const server = createServer((request, response) => {
  const [, manner, ...rest] = request.url.split("/");
  const name = rest.at(-1);
  hits.push(`${manner} ${name}`);
  const body = files[name] && Buffer.from(files[name]);
  if (!body) response.writeHead(404).end();
  else if (/json|txt/.test(name)) response.end(body);
  else if (manner === "tampered") response.end(Buffer.concat([body, Buffer.from("x")]));
  else if (manner === "cut")
    response
      .writeHead(200, { "content-length": body.length })
      .write(body.subarray(0, 50), () => setTimeout(() => response.destroy(), 50));
  else if (manner !== "stalled") setTimeout(() => response.end(body), manner === "slow" ? 500 : 0);
}).listen(0, "127.0.0.1");
await until(() => server.listening);
afterAll(() => server.close().closeAllConnections?.());
const mirror = (manner) => `http://127.0.0.1:${server.address().port}/${manner}`;

/** A machine with no Node 22, no tools and no version manager. */
function machine(homeFiles = {}) {
  const [home, bin] = [folder(homeFiles), folder()];
  for (const name of ["tar", "gzip", "bash", "mkdir", "curl"]) symlinkSync(Bun.which(name), join(bin, name));
  const unset = Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => /^(FNM|NVM|XDG|MISE|VOLTA|ASDF)_/.test(name))
      .map((name) => [name, undefined]),
  );
  return {
    ...unset,
    HOME: home,
    PATH: bin,
    N_PREFIX: home,
    HARNESS_CACHE: join(home, "cache"),
    HARNESS_SOURCES: "fnm,nvm,download",
  };
}

function evaluate(expression, env) {
  const imports = [
    "runtimes/provide.ts",
    "runtimes/spec.ts",
    "harness/tools/provide.ts",
    "harness/tools/oha.ts",
    "harness/tools/hyperfine.ts",
  ];
  const script = `const $ = Object.assign({}, ...(await Promise.all(${JSON.stringify(imports.map((file) => join(ROOT, file)))}.map((file) => import(file)))));
    console.log(JSON.stringify(await ${expression}.catch((error) => ({ error: error.message })))); process.exit(0);`;
  const run = start([], { env, program: [process.execPath, "-e", script] });
  return { ...run, result: run.done.then(({ stdout, stderr }) => ({ ...JSON.parse(stdout || "{}"), stderr })) };
}

const node = (env, spec = "node@22") => evaluate(`$.provideRuntime($.parseRuntime("${spec}"), console.error)`, env);
const tool = (env, name) => evaluate(`$.provideTool($.${name}, console.error)`, env).result;

test("spellings", () => {
  const labels = ["22", "v22.11", "Node@22.11.0", "lts/Jod", "lts/*", "bun@1.4.3"]
    .map(parseRuntime)
    .map(({ label, range }) => `${label} ${range}`);
  expect(labels).toEqual([
    "node@22 22",
    "node@22.11 22.11",
    "node@22.11.0 22.11.0",
    "node@lts/jod 22",
    "node@lts/* 26",
    "bun@1.4.3 1.4.3",
  ]);
});

test.each([
  ["fnm", `.local/share/fnm/node-versions/v${version}/installation`],
  ["nvm", `.nvm/versions/node/v${version}`],
  ["mise", `.local/share/mise/installs/node/${version}`],
  ["volta", `.volta/tools/image/node/${version}`],
  ["asdf", `.asdf/installs/nodejs/${version}`],
  ["n", `n/versions/node/${version}`],
])("finds an install of %s, and resolves its shim", async (foundIn, path) => {
  expect(await node(machine({ [`${path}/bin/node`]: shim })).result).toMatchObject({ foundIn, version, path: real });
});

test("a `node` that is Bun is not taken for Node", async () => {
  const env = { ...machine(), HARNESS_SOURCES: "none" };
  symlinkSync(process.execPath, join(env.PATH, "node"));
  expect((await node(env, "node").result).error).toContain("Could not install Node");
});

test("two downloads at once fetch the archive once, and then no network is needed", async () => {
  const env = { ...machine(), NODEJS_ORG_MIRROR: mirror("slow") };
  const both = await Promise.all([node(env).result, node(env).result]);
  expect(both.map((runtime) => runtime.version)).toEqual([version, version]);
  expect(hits.filter((hit) => hit === `slow ${stem}.tar.gz`).length).toBe(1);
  expect(await node({ ...env, HARNESS_SOURCES: "none" }).result).toMatchObject({ version, foundIn: "cache" });
});

test.each([
  ["tampered", "does not match its checksum"],
  ["cut", "was cut short"],
])("a %s download is refused and leaves nothing", async (manner, message) => {
  const env = { ...machine(), NODEJS_ORG_MIRROR: mirror(manner) };
  expect((await node(env).result).error).toContain(message);
  expect(readdirSync(join(env.HARNESS_CACHE, "node")).filter((name) => !name.endsWith(".lock"))).toEqual([]);
});

test("an install that was killed is done again", async () => {
  const env = machine();
  const first = node({ ...env, NODEJS_ORG_MIRROR: mirror("stalled") });
  await until(() => hits.includes(`stalled ${stem}.tar.gz`));
  first.child.kill("SIGKILL");
  await first.done;
  expect((await node({ ...env, NODEJS_ORG_MIRROR: mirror("sound") }).result).version).toBe(version);
});

test("installs through the real fnm, and sets no default", async () => {
  const env = { ...machine(), FNM_NODE_DIST_MIRROR: mirror("sound"), HARNESS_SOURCES: "fnm" };
  env.PATH += `:${dirname(await testTool("fnm"))}`;
  expect(await node(env).result).toMatchObject({ version, foundIn: "fnm" });
  expect(readdirSync(join(env.HOME, ".local/share/fnm/aliases"))).toEqual([]);
});

test("installs through a stand-in for nvm, and sets no default", async () => {
  const standIn = `nvm() {
    [ "$*" = "install -b --no-progress 22" ] || return 1
    mkdir -p "$NVM_DIR/alias" "$NVM_DIR/versions/node/v${version}"
    curl -sf --noproxy '*' "$NVM_NODEJS_ORG_MIRROR/v${version}/${stem}.tar.gz" | tar -xz --strip-components=1 -C "$NVM_DIR/versions/node/v${version}"
    echo 22 > "$NVM_DIR/alias/default"
  }`;
  const env = { ...machine({ ".nvm/nvm.sh": standIn }), NODEJS_ORG_MIRROR: mirror("sound"), HARNESS_SOURCES: "nvm" };
  expect(await node(env).result).toMatchObject({ version, foundIn: "nvm" });
  expect(existsSync(join(env.HOME, ".nvm/alias/default"))).toBe(false);
});

test("installs another Bun from its npm package", async () => {
  expect(await node({ HARNESS_SOURCES: "download" }, "bun@1.4.3").result).toMatchObject({
    kind: "bun",
    version: "1.4.3",
  });
});

test("downloads the makers' binaries of oha and hyperfine", async () => {
  const env = { ...machine(), HARNESS_RELEASE_MIRROR: mirror("sound") };
  for (const name of ["OHA", "HYPERFINE"]) expect((await tool(env, name)).path).toStartWith(env.HARNESS_CACHE);
  expect((await tool({ ...machine(), HARNESS_RELEASE_MIRROR: mirror("cut") }, "OHA")).error).toContain("was cut short");
});

test("refuses an old oha by name and version", async () => {
  const { error, stderr } = await tool(
    { ...machine(), HARNESS_SOURCES: "none", PATH: folder({ oha: "#!/bin/sh\necho oha 1.4.5\n" }) },
    "OHA",
  );
  expect(stderr).toMatch(/oha 1\.4\.5 at .* is too old: 1\.16\.0/);
  expect(error).toContain("Could not install oha");
});
