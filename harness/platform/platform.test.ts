import { expect, test } from "bun:test";
import { folder } from "../../test/support.ts";
import { allocateCores } from "./cores.ts";
import { cpuQuotaCores } from "./linux-files.ts";
import { parseCpuTimeMs, portable } from "./portable.ts";

test.each([
  [[[1], [0]], [1], [0], "cores"],
  [
    [
      [1, 3],
      [0, 2],
    ],
    [1],
    [0],
    "cores",
  ],
  [[[0, 1]], [0], [1], "threads"],
  [[[5]], [5], [5], "shared"],
  [
    [
      [5, 11],
      [4, 10],
      [3, 9],
      [2, 8],
      [1, 7],
      [0, 6],
    ],
    [5, 4],
    [3, 2, 1, 0],
    "cores",
  ],
])("cores %j give the server %j and the generator %j", (physical, server, generator, separation) => {
  expect(allocateCores(physical, physical.flat().length)).toEqual({
    server,
    generator,
    generatorThreads: generator.length,
    separation,
  });
});

test("finds the tightest CPU quota under either cgroup version", () => {
  expect(cpuQuotaCores(folder({ "cpu.max": "150000 100000\n", "job/cpu.max": "max 100000\n" }), "0::/job\n")).toBe(1.5);
  expect(
    cpuQuotaCores(
      folder({ "cpu,cpuacct/cpu.cfs_quota_us": "50000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n" }),
      "3:cpu,cpuacct:/docker/x\n",
    ),
  ).toBe(0.5);
  expect(cpuQuotaCores(folder({ "cpu/cpu.cfs_quota_us": "-1\n" }), "1:cpu:/\n")).toBeNull();
});

test("the macOS side reads ps", () => {
  expect(["0:01.25", "12:34.50", "1-02:03:04"].map(parseCpuTimeMs)).toEqual([1250, 754_500, 93_784_000]);
  expect(portable.processes().find(({ pid }) => pid === process.pid).parent).toBe(process.ppid);
  expect(portable.memory([process.pid]).rssBytes).toBeGreaterThan(1e7);
});
