import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseTimesMs, shellWords } from "./hyperfine.ts";

const exported = (value) => ({ stdout: JSON.stringify(value), stderr: "", problem: null });

test("reads the exports of 1.x and 2.x", () => {
  expect(parseTimesMs(exported({ results: [{ mean: 0.375, times: [0.25, 0.5] }] }), 2)).toEqual([250, 500]);
  const measurements = [0.25, 0.5].map((value) => ({ time_wall_clock: { value, unit: "second" }, exit_code: 0 }));
  expect(parseTimesMs(exported({ schema_version: 2, results: [{ measurements }] }), 2)).toEqual([250, 500]);
  expect(() => parseTimesMs(exported({ results: [{ times: [0.25] }] }), 2)).toThrow("1 runs, not 2");
});

test("any word reaches a command as text", async () => {
  const words = ["$(echo no)", "it's", "`x`", "é ü", ...(await fc.sample(fc.string(), { seed: 1, numRuns: 100 }))];
  const { stdout } = Bun.spawnSync(["sh", "-c", `printf '%s\\0' ${shellWords(words)}`]);
  expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words);
});
