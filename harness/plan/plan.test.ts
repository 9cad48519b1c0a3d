import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import published from "../../config.schema.json";
import { DEFAULT_RUNTIMES } from "../../runtimes/spec.ts";
import { folder } from "../../test/support.ts";
import { defaultApps } from "./catalog.ts";
import { configJsonSchema } from "./config-schema.ts";
import { groupsInRound, MAX_GROUP, orderInRound } from "./groups.ts";
import { ladderLayout } from "./ladder.ts";
import { matrixLayout } from "./matrix.ts";
import { duration, size } from "./quantities.ts";
import { redactor } from "./secrets.ts";
import { parseApp, parseRuntimeChoice } from "./setups.ts";
import { loadUserApp } from "./user-app.ts";
import { projectRuntime } from "./version-file.ts";
import { builtInWorkload, payloadOfSize, WORKLOADS } from "./workloads.ts";

test("the post body is 907 bytes, and a body of any size is exact", async () => {
  expect(builtInWorkload(WORKLOADS[2]).main.request.body.length).toBe(907);
  const property = fc.property(fc.integer({ min: 200, max: 20_000 }), (bytes) => {
    const { text, count } = payloadOfSize(bytes);
    expect([text.length, JSON.parse(text).items.length]).toEqual([bytes, count]);
  });
  await fc.assert(property, { seed: 1 });
});

test("the adapter's control comes before any large body", () => {
  const { groups } = ladderLayout({ nodes: [parseRuntimeChoice("24")], buns: [], sizes: [907, 16384], packages: [] });
  expect(groups[0][1].heats).toEqual(["post", "json", "post-16k"]);
});

test("the order changes from round to round", () => {
  expect([0, 1, 2, 3].map((round) => orderInRound(["a", "b"], round, 4).join(""))).toEqual(["ab", "ba", "ab", "ba"]);
  expect([0, 1, 2, 3].map((round) => orderInRound([..."abcd"], round, 4).join(""))).toEqual([
    "abcd",
    "dcba",
    "cdab",
    "badc",
  ]);
});

test("a matrix gets other groups in each later round, with every setup once", () => {
  const layout = matrixLayout({
    apps: defaultApps().map((app) => [parseApp(app)]),
    runtimes: DEFAULT_RUNTIMES.map(parseRuntimeChoice),
    workloads: WORKLOADS,
  });
  const idsIn = (round, regroup = true) =>
    groupsInRound({ ...layout, regroup }, round).map((slots) => slots.map(({ setup }) => setup));
  for (const round of [1, 2]) {
    expect(idsIn(round).flat().sort()).toEqual(layout.setups.map(({ id }) => id).sort());
    expect(Math.max(...idsIn(round).map((ids) => ids.length))).toBeLessThanOrEqual(MAX_GROUP);
    expect(idsIn(round)).not.toEqual(idsIn(round - 1));
  }
  expect(idsIn(2, false)).toEqual(idsIn(0));
});

test("reads times and sizes as people type them", () => {
  expect(["4s", "1.5 S", "250ms", "2m"].map((text) => duration(0, 1e6).parse(text))).toEqual([
    4000, 1500, 250, 120_000,
  ]);
  expect(["907", "16k", "16 KiB", "1M", ".5mb"].map((text) => size(1, 1e9).parse(text))).toEqual([
    907,
    16_384,
    16_384,
    2 ** 20,
    2 ** 19,
  ]);
});

test("hides secrets, whole or in part, and leaves the rest readable", () => {
  const redact = redactor([
    ["authorization", "Bearer abcd1234efgh"],
    ["DATABASE_URL", "postgres://app:pw1@db/x"],
    ["API_KEY", "k3y"],
    ["DEBUG", "1"],
    ["NODE_ENV", "production"],
  ]);
  expect(redact("token abcd1234efgh, password pw1, k3y, 1 production")).toBe(
    "token [hidden], password [hidden], [hidden], 1 production",
  );
});

describe("the project's Node version", () => {
  test.each([
    [".nvmrc", "22\n", "node@22"],
    [".nvmrc", "\uFEFF# ours\r\n\r\n  V22.11.0  # pinned\r\n", "node@22.11.0"],
    [".nvmrc", '"LTS/Jod" \r\n', "node@lts/jod"],
    [".node-version", "22.x", "node@22"],
    [".tool-versions", "python 3.12\r\nnodejs\t20.19.0 22 # two\r\n", "node@20.19.0"],
    ["package.json", '\uFEFF{ "engines": { "node": ">=22.11 <25" } }', "node@22"],
  ])("%s holding %j is %s", (name, text, runtime) => {
    expect(projectRuntime(join(folder({ [name]: text, "src/a.js": "" }), "src")).runtime).toBe(runtime);
  });

  test.each([
    ["20\n22\n", ".nvmrc:2: a second version"],
    ["\nnode\n", '.nvmrc:2: "node" is no fixed version'],
    ["# none\n", "names no version"],
    [Buffer.from("\uFEFF22", "utf16le"), "not UTF-8"],
  ])("%j is refused", (text, message) => {
    expect(() => projectRuntime(folder({ ".nvmrc": text }))).toThrow(message);
  });
});

describe("a config file", () => {
  const load = (text, name = "h.jsonc", files = {}) =>
    loadUserApp({
      folder: folder({ [name]: text, "s.js": "", ...files }),
      config: name,
      request: [],
      header: [],
      env: [],
    });

  test("reads the same with a BOM, CRLF, comments and any letter case, and as TypeScript", async () => {
    const env = { "a.env": "\uFEFF# c\r\nA=1\r\n\r\nexport B='x y'\r\n" };
    const rest =
      '"envFile": "a.env", "requests": [{ "method": "post", "path": "/a", "headers": { "X-A": 1 }, "body": { "b": 2 }, },], }';
    const apps = [
      await load(`\uFEFF// ours\r\n{ "entry": "s.js", /* c */\r\n${rest}\r\n`, "h.jsonc", env),
      await load(`export default { entry: "s.js" as string, ${rest}`, "h.ts", env),
    ];
    for (const app of apps) {
      expect(app.env).toEqual({ A: "1", B: "x y" });
      expect(app.workloads[0].live.main.request).toMatchObject({
        method: "POST",
        path: "/a",
        headers: { "x-a": "1" },
        body: Buffer.from('{"b":2}'),
      });
    }
  });

  test.each([
    ['{\n"entry": "s.js",\n"prot": 1\n}', 'h.jsonc:3: unknown key "prot". Choose from'],
    ['{\n"entry": "gone.js"\n}', "h.jsonc:2: The entry"],
    ['{\n"entry": "s.js"\n"port": 1\n}', "h.jsonc:3: not valid JSON: comma expected"],
    ['{\n"entry": "s.js",\n"entry": "s.js"\n}', 'h.jsonc:3: the key "entry" is there twice'],
    ['{ "entry": "s.js",\n"readyTimeout": "30" }', "h.jsonc:2: readyTimeout: must be a time with its unit"],
    [
      '{ "entry": "s.js", "requests": [\n{ "path": "/a", "body": "x" }] }',
      "h.jsonc:2: A GET request cannot have a body",
    ],
    ['{ "entry": "s.js", "headers": { "a": "b\\r\\nc: d" } }', "printable ASCII on one line"],
    ["{}", 'needs "entry" or "start"'],
  ])("%j is refused with its cause", async (text, message) => {
    await expect(load(text)).rejects.toThrow(message);
  });

  test("past the size limit is refused, as is a body file", async () => {
    await expect(load(" ".repeat(2 ** 20 + 1))).rejects.toThrow("larger than the limit of 1MB");
    const config = '{ "entry": "s.js", "requests": [{ "method": "POST", "path": "/", "bodyFile": "b" }] }';
    await expect(load(config, "h.json", { b: Buffer.alloc(2 ** 24 + 1) })).rejects.toThrow(
      "larger than the limit of 16MB",
    );
  });

  test("has a published schema that is up to date", () => {
    expect(published).toEqual(configJsonSchema());
  });
});
