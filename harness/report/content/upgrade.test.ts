import { expect, test } from "bun:test";
import { fakeRun, seeded } from "../../../test/runs.ts";
import { summarise } from "../../analyse/summary.ts";
import { upgradeLayout } from "../../plan/matrix.ts";
import { parseApp, parseRuntimeChoice } from "../../plan/setups.ts";
import { WORKLOADS } from "../../plan/workloads.ts";
import { renderTable } from "../render/terminal.ts";
import { reportOf } from "./index.ts";

const RATES = { 18: 1000, 20: 1100, 22: 800, 24: 3000, 26: 4000 };
const { normal } = seeded(4);
const ladder = reportOf(
  summarise(
    fakeRun({
      command: "upgrade",
      layout: upgradeLayout({
        apps: [[parseApp("hono")]],
        runtimes: Object.keys(RATES).map(parseRuntimeChoice),
        workloads: WORKLOADS.slice(0, 1),
      }),
      sample: ({ setup }) => ({ rps: RATES[setup.slice(-2)] * Math.exp(0.0005 * normal()) }),
    }),
  ),
);

test("a ladder's sentences tell the last version, where its change comes, and any version that is slower", () => {
  expect(ladder.findings).toEqual([
    expect.stringMatching(
      /^hono works on Node 22\.0\.0.* throughput 0\.80× \(.*\), slower\. Most of that comes with node@22\.$/,
    ),
    expect.stringMatching(/^hono works on Node 26\.0\.0.* 4\.00× \(.*\), faster\. Most of that comes with node@24\.$/),
  ]);
});

test("a ladder's table has each ratio under its version, and fits a terminal", () => {
  const table = ladder.tables.find(({ title }) => title === "hono, json");
  expect(table.head.slice(1)).toEqual(["node@18", "node@20", "node@22", "node@24", "node@26"]);
  expect(table.rows[1].slice(2).map(({ text }) => text)).toEqual(["1.10×", "0.80×", "3.00×", "4.00×"]);
  expect(
    Math.max(
      ...renderTable(table)
        .split("\n")
        .map((line) => line.length),
    ),
  ).toBeLessThanOrEqual(120);
});
