import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REFERENCE, referenceRuns, withHeadlines } from "./headlines.ts";

const runs = referenceRuns();

test.each([...runs.keys()])("the stored run %s opens whole, and gives its stored summary", (name) => {
  const stored = JSON.parse(readFileSync(join(REFERENCE, name, "summary.json"), "utf8"));
  expect(JSON.parse(JSON.stringify(runs.get(name)))).toEqual(stored);
  expect(stored.complete).toBe(true);
});

test("the README's figures are those of the reference runs", () => {
  const readme = readFileSync(join(import.meta.dir, "../README.md"), "utf8");
  expect(readme).toContain("<!-- generated -->\n| Throughput");
  expect(withHeadlines(readme, runs)).toBe(readme);
});
