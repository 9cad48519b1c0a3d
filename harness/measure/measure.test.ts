import { expect, test } from "bun:test";
import { BUSY, CAPPED } from "../../test/runs.ts";
import { differences } from "./agreement.ts";
import { framesOf } from "./cpuprofile.ts";
import { watchingTheClock } from "./disturbance.ts";
import { limitOf } from "./limit.ts";
import { hasSettled, Warmup } from "./warmup.ts";
import { splitIntoWindows } from "./window.ts";

test.each([
  [[20, 25, 30, 38, 43, 51], false],
  [[20, 25, 38, 51, 53, 47], true],
  [[50, 52, 30, 51, 28, 50], true],
  [[50, 45, 40, 35, 30, 25], false],
])("rates of %j have settled: %p", (rates, expected) => {
  expect(hasSettled(rates)).toBe(expected);
});

test("a warm-up that never settles ends at its cap, and a fixed one takes just its time", () => {
  const run = (warmup) => {
    for (let rate = 1; warmup.nextSliceMs() > 0; rate *= 1.2) warmup.add(warmup.nextSliceMs(), rate);
    return [warmup.loadMs, warmup.settled];
  };
  expect(run(new Warmup(null, 1, 40))).toEqual([12_000, false]);
  expect(run(new Warmup(4000, 1, 40))).toEqual([4000, null]);
  expect(run(new Warmup(0, 1, 40))).toEqual([0, null]);
});

test.each([
  [20_000, 1, 2400],
  [4000, 1, 3200],
  [4000, 3, 4800],
  [20, 1, 4800],
])("at a level %d responses a second on %d workloads, a warm-up takes %d ms", (rate, workloads, expected) => {
  const warmup = new Warmup(null, workloads, 40);
  while (warmup.nextSliceMs() > 0) warmup.add(warmup.nextSliceMs(), rate);
  expect(warmup.loadMs).toBe(expected);
});

test("a ten-minute load is windows of ten seconds", () => {
  expect(splitIntoWindows(600_000)).toEqual(Array(60).fill(10_000));
});

test.each([
  [BUSY, "server"],
  [CAPPED, "generator"],
  [{ ...BUSY, server: 0.12, generator: 0.03, serverCoreIdle: 0, generatorCoreIdle: 0 }, "waiting"],
  [{ ...BUSY, server: 0.3, serverCoreIdle: 0.7 }, "waiting"],
  [{ ...BUSY, server: 0.5, serverCoreIdle: 0 }, "server"],
  [{ ...BUSY, server: 0.6, serverCoreIdle: 0.4, generator: 0.5, generatorCoreIdle: 0 }, "generator"],
  [{ ...BUSY, server: 0.3, serverCoreIdle: null, generatorCoreIdle: null }, "waiting"],
])("%j is limited by %s", (usage, limit) => {
  expect(limitOf(usage)).toBe(limit);
});

test("a jump of the clock is a suspension", async () => {
  let now = 0;
  const jump = (ms) =>
    watchingTheClock(
      async () => (now += ms),
      () => now,
    );
  expect((await jump(100)).disturbance).toBeNull();
  expect((await jump(90_000)).disturbance).toContain("suspended or stalled for 90 s");
});

test("responses differ only where they do not vary by themselves", () => {
  const answers = (...bodies) =>
    bodies.map((body) => ({ status: 200, contentType: "application/json", body: Buffer.from(JSON.stringify(body)) }));
  const baseline = answers({ id: 1, total: "1,5", at: 1 }, { id: 2, total: "1,5", at: 2 });
  expect(differences(baseline, answers({ id: 9, total: "1,5", at: 7 }))).toEqual([]);
  expect(differences(baseline, answers({ id: 9, total: "1.5" }))).toEqual(["body.total", "body.at"]);
});

test("a profile's time goes to the innermost package, and idle time to nobody", () => {
  const frames = [
    ["(idle)", ""],
    ["(garbage collector)", ""],
    ["json", "file:///a/node_modules/x/node_modules/@hono/node-server/i.js"],
    ["route", "/a/server.js"],
    ["write", "node:net"],
  ];
  const nodes = frames.map(([functionName, url], id) => ({ id, callFrame: { functionName, url } }));
  const found = framesOf([{ nodes, samples: [0, 1, 2, 2, 3, 4], timeDeltas: [900, 40, 25, 25, 30, 20] }]);
  expect(found.map(({ owner, selfUs }) => [owner, selfUs])).toEqual([
    ["@hono/node-server", 50],
    ["garbage collection", 40],
    ["app code", 30],
    ["runtime internals", 20],
  ]);
});
