import { expect, test } from "bun:test";
import { BUSY, CAPPED, fakeRun, layoutOf, seeded } from "../../test/runs.ts";
import { codesOf } from "../../test/support.ts";
import { defaultApps } from "../plan/catalog.ts";
import { ladderLayout } from "../plan/ladder.ts";
import { matrixLayout, upgradeLayout } from "../plan/matrix.ts";
import { parseApp, parseRuntimeChoice } from "../plan/setups.ts";
import { WORKLOADS } from "../plan/workloads.ts";
import { diffReport } from "../report/content/diff.ts";
import { reportOf } from "../report/content/index.ts";
import { diff } from "./diff.ts";
import { merge } from "./merge.ts";
import { summarise } from "./summary.ts";

const [A, B] = ["hono:node@22", "hono:node@24"];
const drift = (round) => [1, 0.5, 1.4, 0.8, 1.1][round % 5];
const metric = (summary, name) => summary.comparisons.find((one) => one.metric === name);

function pair(baseline, candidate, more = {}) {
  const { normal } = seeded(3);
  const sample = ({ setup, round }) => {
    const side = setup === A ? baseline : candidate;
    const factor = drift(round) * Math.exp((side.noise ?? 0.003) * normal());
    return { ...side, rps: side.rps * factor, cpuUs: side.cpuUs && side.cpuUs / factor };
  };
  return summarise(fakeRun({ layout: layoutOf(A, B), sample, ...more }));
}

function matrix(apps, more = {}) {
  const runtimes = ["node@22", "node@24", "node@26"].map(parseRuntimeChoice);
  return matrixLayout({
    apps: apps.map((app) => [parseApp(app)]),
    runtimes,
    workloads: WORKLOADS.slice(0, 1),
    ...more,
  });
}

test("pairing by round removes the machine's drift", () => {
  const found = metric(pair({ rps: 1000 }, { rps: 1100 }), "throughput");
  expect(found).toMatchObject({ baseline: A, candidate: B, workload: "json", verdict: "faster", confirmed: true });
  expect(found.ratio).toBeCloseTo(1.1, 1);
  expect(found.high / found.low).toBeLessThan(1.03);
});

test("one round gives no verdict and no bounds", () => {
  expect(metric(pair({ rps: 1000 }, { rps: 4000 }, { rounds: 1 }), "throughput")).toMatchObject({
    verdict: "unsure",
    low: null,
    high: null,
  });
});

test("two capped rates are never the same, and CPU per request ranks them", () => {
  const summary = pair({ rps: 60000, cpuUs: 14, usage: CAPPED }, { rps: 60000, cpuUs: 10, usage: CAPPED });
  expect(summary.cells.map((cell) => cell.limitedBy)).toEqual(["generator", "generator"]);
  expect(metric(summary, "throughput")).toMatchObject({ verdict: "unsure", bound: "unknown" });
  expect(metric(summary, "cpuPerRequest").verdict).toBe("faster");
});

test("a floor can show that its side is faster, and nothing else", () => {
  const verdictAt = (rps) => metric(pair({ rps: 50000 }, { rps, usage: CAPPED }), "throughput").verdict;
  expect([60000, 50000, 40000].map(verdictAt)).toEqual(["faster", "unsure", "unsure"]);
});

test("a server that lost its core is flagged, kept, and not called waiting", () => {
  const summary = pair({ rps: 1000 }, { rps: 1000, usage: { ...BUSY, server: 0.55, otherLoad: 0.45 } });
  expect(summary.cells[1]).toMatchObject({ limitedBy: "server", rounds: 5 });
  expect(codesOf(summary.cells[1])).toContain("other-load");
  expect(codesOf(summary)).toContain("other-load");
});

test("one failure removes every figure of its cell", () => {
  const failure = { type: "failure", setup: B, workload: "json", phase: "load", code: "bad-status", reason: "500s" };
  const summary = pair({ rps: 1000 }, { rps: 9000 }, { records: [failure] });
  expect(summary.cells[1]).toEqual({
    setup: B,
    app: "hono",
    runtime: "node@24",
    runtimeVersion: "24.0.0",
    workload: "json",
    status: "failed",
    code: "bad-status",
    reason: "500s",
    warnings: [],
  });
  expect(summary.comparisons).toEqual([]);
});

test("the reference links groups that met different machine speeds", () => {
  const layout = matrix(defaultApps());
  expect(layout.groups.length).toBeGreaterThan(1);
  const sample = ({ setup, round, group }) => ({ rps: (setup.endsWith("24") ? 2000 : 1000) * drift(round + group) });
  const found = summarise(fakeRun({ command: "all", layout, sample })).comparisons.find(
    (one) => one.kind === "runtime" && one.candidate === "hono:node@24",
  );
  expect([found.low, found.high].map((bound) => bound.toFixed(6))).toEqual(["2.000000", "2.000000"]);
});

test("where groups are mixed anew, rates and ratios are free of the speed that each group met", () => {
  const layout = { ...matrix(defaultApps()), regroup: true };
  const sample = ({ setup, round, group }) => ({ rps: (setup.endsWith("24") ? 2000 : 1000) * drift(round + group) });
  const { cells, comparisons } = summarise(fakeRun({ command: "all", layout, rounds: 3, sample }));
  const found = comparisons.find((one) => one.kind === "runtime" && one.candidate === "hono:node@24");
  expect(found).toMatchObject({ low: expect.closeTo(2, 6), high: expect.closeTo(2, 6), rounds: 3 });
  const [before, after] = ["fastify:node@22", "hono:node@24"].map((id) => cells.find(({ setup }) => setup === id));
  expect(after.rps / before.rps).toBeCloseTo(2, 6);
  expect(after.cpuUsPerRequest / before.cpuUsPerRequest).toBeCloseTo(0.5, 6);
  expect(after.rpsMax / after.rpsMin).toBeCloseTo(1, 6);
  expect(after.byRound.map(({ rps }) => rps / 2000)).toSatisfy((speeds) =>
    speeds.every((speed) => [1, 0.5, 1.4, 0.8, 1.1].includes(speed)),
  );
});

test("one round of a matrix gives every ratio, and no bounds", () => {
  const layout = { ...matrix(defaultApps()), regroup: true };
  const { normal } = seeded(2);
  const sample = () => ({ rps: 1000 * Math.exp(normal()) });
  const { comparisons } = summarise(fakeRun({ command: "all", layout, rounds: 1, sample }));
  expect(comparisons.length).toBe(2 * layout.pairs.length);
  expect(comparisons.filter(({ low, high, verdict }) => low !== null || high !== null || verdict !== "unsure")).toEqual(
    [],
  );
});

test("rankings show ties as ties", () => {
  const { normal } = seeded(5);
  const rates = { "hono:node@24": 1000, "fastify:node@24": 1005, "express5:node@24": 500 };
  const sample = ({ setup }) => ({ rps: rates[setup] * Math.exp(0.01 * normal()) });
  const [{ tiers }] = summarise(fakeRun({ layout: layoutOf(...Object.keys(rates)), sample })).rankings;
  expect(tiers.map((tier) => tier.toSorted())).toEqual([["fastify:node@24", "hono:node@24"], ["express5:node@24"]]);
});

test("the gate fails only when the whole interval is beyond it", () => {
  const layout = upgradeLayout({
    apps: [[parseApp("hono")]],
    runtimes: ["22", "24"].map(parseRuntimeChoice),
    workloads: WORKLOADS.slice(0, 1),
  });
  const gate = (baseline, candidate) =>
    pair(baseline, candidate, { command: "upgrade", layout, settings: { failIfSlower: 0.05 } }).gate;
  expect(gate({ rps: 1000 }, { rps: 900 }).passed).toBe(false);
  expect(gate({ rps: 1000 }, { rps: 980 })).toMatchObject({ passed: true, unsure: [] });
  expect(gate({ rps: 1000 }, { rps: 930, noise: 0.2 })).toMatchObject({ passed: true, unsure: [`${B} on json`] });
  expect(
    gate({ rps: 60000, cpuUs: 10, usage: CAPPED }, { rps: 60000, cpuUs: 12, usage: CAPPED }).failures[0],
  ).toContain("more CPU per request");
});

test("the adapter's parts add up to the gap, and its line is found through drift", () => {
  const fixedUs = {
    "node-http:node@24": 50,
    "fetch-adapter:node@24": 62,
    "hono:node@24": 70,
    "hono-adapter:bun": 40,
    "hono:bun": 20,
    "bun-serve:bun": 17,
  };
  const layout = ladderLayout({
    nodes: [parseRuntimeChoice("24")],
    buns: [parseRuntimeChoice("bun")],
    sizes: [1024, 16384, 131072],
    packages: [],
  });
  const sample = ({ setup, workload, round, heat, group }) => {
    const kib = layout.workloads.find(({ name }) => name === workload).bodyBytes / 1024;
    return { rps: 1e6 / (((fixedUs[setup] ?? 90) + 8 * kib) * drift(round + 2 * heat + group)) };
  };
  const { splits, lines } = summarise(fakeRun({ command: "adapter", layout, sample })).adapter;
  const { gap, byLayer, bySwap } = splits.find(({ workload }) => workload === "post-1k");
  expect([gap, ...byLayer, ...bySwap].map(({ us }) => Math.round(us))).toEqual([50, 33, 12, 5, 30, 20]);
  const { fit } = lines.find(({ setup }) => setup === "hono:bun");
  expect([fit.fixed.us, fit.perKiB.us].map(Math.round)).toEqual([20, 8]);
});

test("a step that could be zero is not told as a figure or a share", () => {
  const [nodes, buns] = ["24", "bun"].map((name) => [parseRuntimeChoice(name)]);
  const layout = ladderLayout({ nodes, buns, sizes: [907], paths: [], packages: [] });
  const sample = ({ setup, round }) => ({
    rps: setup.endsWith("bun") ? 30_000 : 10_000 + (setup.startsWith("fetch") ? [-500, 400][round % 2] : 0),
  });
  const [adapter, gap] = reportOf(summarise(fakeRun({ command: "adapter", layout, sample }))).findings;
  expect(adapter).toContain("adds to a POST of 907 B is an amount too small to tell from zero (-");
  expect(gap).toMatch(/the runtime is 67 µs \(.*?\) or 100%, the adapter an amount too small [^%]*, and Hono/);
});

test.each([
  [64, []],
  [4096, ["hono:node@24"]],
])("with %d connections, those flagged for accepting too few are %j", (connections, expected) => {
  const run = fakeRun({
    layout: layoutOf("hono:node@18", "hono:node@24", "hono:bun"),
    settings: { connections, connectionsFixed: true },
    sample: () => ({ rps: 30_000 }),
  });
  const flagged = summarise(run).cells.filter((cell) => codesOf(cell).includes("slow-accept"));
  expect(flagged.map(({ setup }) => setup)).toEqual(expected);
});

test.each([
  ["1.52.1", true],
  ["1.44.2", false],
])("a Node 18 built on libuv %s is said to hide the change in accepting: %p", (libuv, isSaid) => {
  const layout = layoutOf("hono:node@18", "hono:node@20");
  const run = fakeRun({ layout, settings: { trafficTests: true }, sample: () => ({ rps: 1000 }) });
  run.environment.runtimes["node@18"].libuv = libuv;
  run.environment.runtimes["node@20"].libuv = "1.46.0";
  expect(codesOf(summarise(run)).includes("newer-libuv")).toBe(isSaid);
});

test("diff does not pass off a faster machine as a speed-up, and finds a ratio that moved", () => {
  const before = pair({ rps: 1000 }, { rps: 2000 });
  const faster = pair({ rps: 3000 }, { rps: 6000 });
  faster.machine.cpu = "Another CPU";
  expect(diff(before, faster)).toMatchObject({
    sameMachine: false,
    ratios: [{ verdict: "same" }, { verdict: "same" }],
  });
  expect(diff(before, pair({ rps: 1000 }, { rps: 2600 })).ratios[0].verdict).toBe("higher");
  expect(diff(before, pair({ rps: 1000 }, { rps: 2600 }, { settings: { generator: "autocannon" } })).ratios).toEqual(
    [],
  );
});

test("diff tells a ratio that moved with a version from one that moved with the day", () => {
  const [before, after] = [pair({ rps: 1000 }, { rps: 2000 }), pair({ rps: 2000 }, { rps: 5200 })];
  const byDay = diffReport(diff(before, after));
  expect(byDay.findings.join(" ")).toContain("2 ratios moved with the same code and runtimes");
  expect(byDay.findings.join(" ")).not.toContain("throughput: from");
  expect(byDay.warnings.join(" ")).toContain("Unchanged servers ran at 2.30× their old rate");
  after.runtimes["node@24"].version = "24.1.0";
  expect(diff(before, after).machineSpeed).toBeCloseTo(2, 6);
  expect(diffReport(diff(before, after)).findings[1]).toContain("throughput: from 2.00× to 2.60×");
});

test("shards hold every ratio of the whole matrix, each from one machine", () => {
  const part = (shard, speed, settings) =>
    summarise(
      fakeRun({
        command: "all",
        layout: matrix(defaultApps(), { shard }),
        settings,
        sample: () => ({ rps: 1000 * speed }),
      }),
    );
  const parts = [1, 2, 3].map((index) => part({ index, count: 3 }, index));
  const merged = merge(parts);
  expect(merged.comparisons.length).toBe(part(undefined, 1).comparisons.length);
  expect(merged.comparisons.every(({ ratio }) => ratio === 1)).toBe(true);
  expect(merged.complete).toBe(true);
  expect(merge(parts.slice(1)).warnings[0].message).toContain("lacks shard 1 of 3");
  expect(() => merge([parts[0], part({ index: 2, count: 3 }, 1, { generator: "autocannon" })])).toThrow(
    "generator is oha in one and autocannon",
  );
});
