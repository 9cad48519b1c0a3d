import { expect, test } from "bun:test";
import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../../test/support.ts";
import { builtInWorkload } from "../plan/workloads.ts";
import { Runner } from "./runner.ts";

const SERVER = `Bun.serve({
  hostname: "127.0.0.1",
  async fetch(request) {
    const body = await request.text();
    require("node:fs").appendFileSync("sizes", body.length + "\\n");
    return Response.json({ count: JSON.parse(body).items.length });
  },
});`;

test("a server meets no large body before that body's own heat", async () => {
  const cwd = folder({ "server.js": SERVER });
  const sizes = { post: 907, "post-1m": 2 ** 20 };
  const runtime = { kind: "bun", path: realpathSync(process.execPath) };
  const target = { setup: { id: "a" }, runtime, argv: [runtime.path, "server.js"], cwd, env: {}, redact: String };
  const bench = {
    plan: { settings: { warmupMs: 0, timeoutMs: 15_000, memoryLimitBytes: 2 ** 32 } },
    cores: { server: [] },
    targets: new Map([["a", target]]),
    workloads: new Map(
      Object.entries(sizes).map(([name, bodyBytes]) => [name, builtInWorkload({ name, kind: "post", bodyBytes })]),
    ),
    generator: { bootMs: 40 },
  };
  const largest = () => Math.max(...readFileSync(join(cwd, "sizes"), "utf8").split("\n").map(Number));
  const runner = new Runner(bench, { setup: "a", heats: Object.keys(sizes) }, []);
  try {
    await runner.start({ sizing: () => ({ connections: 1, requestTimeoutMs: 15_000 }) }, false);
    expect([...runner.cells.keys()]).toEqual(["post"]);
    expect(largest()).toBeLessThan(4096);
    await runner.check(["post-1m"]);
    expect([...runner.cells.keys()]).toEqual(["post", "post-1m"]);
    expect(largest()).toBe(2 ** 20);
  } finally {
    await runner.stop();
  }
});
