import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { COMMANDS } from "../harness/cli/main.ts";
import manifest from "../package.json";
import { folder, harness, SERVER } from "./support.ts";

test.concurrent.each([
  ["al", 'Unknown command "al". Choose from: all, compare'],
  ["all --round 3", 'Unknown flag "--round". Choose from: --apps'],
  ["all --apps koa", "Choose from: node-http, bun-serve"],
  ["all --runtimes deno", "Choose from: node@18"],
  ["all --workloads xml", "Choose from: json, params, post"],
  ["all hono", 'Unexpected argument "hono"'],
  ["all --rounds 0", "a whole number from 1 to 200"],
  ["all --rounds 2.5", "a whole number from 1 to 200"],
  ["all --rounds", "--rounds needs a value"],
  ["all --connections 4097", "from 1 to 4096"],
  ["all --duration 10", "a time with its unit"],
  ["all --duration 2h", "from 100ms to 1h"],
  ["all --shard 5/4", "such as 2/4"],
  ["all --with left-pad@1", 'uses the package "left-pad"'],
  ["compare hono:node@24", "needs a baseline and a candidate"],
  ["compare hono app:24", "Write APP:RUNTIME"],
  ["compare app:22 app:24", "--entry FILE"],
  ["upgrade 22 24 --entry gone.js", "gone.js does not exist"],
  ["upgrade 22 24 --fail-if-slower 5", "a percentage with its sign"],
  [`upgrade 22 24 --entry ${SERVER} --request /missing`, "GET /missing got status 404"],
  ["adapter --sizes 17m", "to 16MB"],
  ["adapter --paths blob", "Choose from: json, text"],
  ["report .", "not a run's folder"],
  ["all --out .", "already exists and is not an empty folder"],
])("`%s` exits 2, and writes nothing", async (line, message) => {
  const cwd = folder({ mine: "" });
  const { status, stdout, stderr } = await harness(line.split(" "), { cwd });
  expect(stderr).toContain(message);
  expect([status, stdout, readdirSync(cwd)]).toEqual([2, "", ["mine"]]);
});

test.concurrent.each(COMMANDS.map((command) => [command.meta.name, command]))(
  "%s has help, whose examples are valid",
  async (name, { args, examples }) => {
    expect((await harness([name, "--help"])).stdout).toContain(`runtime-harness ${examples[0]}`);
    if (!args["dry-run"]) return;
    const cwd = folder({
      "server.js": "",
      "order.json": "{}",
      ".nvmrc": "22",
      "harness.jsonc": '{ "entry": "server.js" }',
    });
    for (const example of examples) {
      const words = example.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
      const { stdout, stderr } = await harness([...words, "--dry-run"], { cwd });
      expect(stdout + stderr).toContain("Expected time");
    }
  },
);

test("--version, list and doctor", async () => {
  expect((await harness(["--version"])).stdout).toBe(`${manifest.version}\n`);
  expect((await harness(["list"])).stdout).toMatch(/nest-fastify.*node@26.*params/s);
  const { found } = JSON.parse((await harness(["doctor", "--json"])).stdout);
  expect(found.filter(({ path }) => path).map(({ name }) => name)).toEqual([
    "node@18",
    "node@20",
    "node@22",
    "node@24",
    "node@26",
    "bun",
    "oha",
    "hyperfine",
  ]);
});
