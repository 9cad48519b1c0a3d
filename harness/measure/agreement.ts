import { type Answer, jsonOf } from "../launch/probe.ts";

const MAX_LISTED = 10;

function addLeaves(value: unknown, path: string, leaves: Map<string, string>): void {
  const children = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (children.length === 0) leaves.set(path, JSON.stringify(value));
  for (const [key, child] of children) addLeaves(child, `${path}.${key}`, leaves);
}

/** An answer as named parts: the leaves of JSON, or the lines of anything else. */
function partsOf(answer: Answer): Map<string, string> {
  const parts = new Map([
    ["status", String(answer.status)],
    ["content type", answer.contentType.split(";")[0]?.trim().toLowerCase() ?? ""],
  ]);
  const json = jsonOf(answer);
  if (json !== undefined) addLeaves(json, "body", parts);
  else
    for (const [index, line] of answer.body.toString("latin1").split("\n").entries())
      parts.set(`line ${index + 1}`, line);
  return parts;
}

/**
 * The parts in which a candidate's answers differ from the baseline's, leaving out those that vary by themselves on
 * either side, such as ids and timestamps. Only their names are returned: their values could be secrets.
 */
export function differences(baseline: Answer[], candidate: Answer[]): string[] {
  const sides = [baseline.map(partsOf), candidate.map(partsOf)];
  const names = new Set(sides.flat().flatMap((parts) => [...parts.keys()]));
  const differing = [...names].filter((name) => {
    const [ours = [], theirs = []] = sides.map((side) => [...new Set(side.map((parts) => parts.get(name)))]);
    const isAbsent = (values: (string | undefined)[]): boolean => values.every((value) => value === undefined);
    const isAlwaysThere = (values: (string | undefined)[]): boolean => !values.includes(undefined);
    if (ours.length === 1 && theirs.length === 1) return ours[0] !== theirs[0];
    return (isAlwaysThere(ours) && isAbsent(theirs)) || (isAbsent(ours) && isAlwaysThere(theirs));
  });
  return differing.length > MAX_LISTED
    ? [...differing.slice(0, MAX_LISTED), `${differing.length - MAX_LISTED} more`]
    : differing;
}
