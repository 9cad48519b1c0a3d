import { expect, test } from "bun:test";
import { join } from "node:path";
import stored from "../../test/fixtures/format-1/summary.json";
import { summarise } from "../analyse/summary.ts";
import { readRun } from "./run-folder.ts";

test("a run stored by the first release opens whole, with every figure that it had", () => {
  const summary = summarise(readRun(join(import.meta.dir, "../../test/fixtures/format-1")));
  expect(stored.comparisons.length).toBeGreaterThan(0);
  expect(JSON.parse(JSON.stringify(summary))).toMatchObject(stored);
});
