import { sum } from "simple-statistics";
import { type CellKey, cellId } from "../plan/plan.ts";
import { type RecordOf, recordsOf } from "../store/records.ts";
import type { Run } from "../store/run-folder.ts";

/** Microseconds of profiled time a request. Profiling slows a server, so these say where time goes, not how much. */
export interface Profile extends CellKey {
  files: string[];
  byOwner: { owner: string; share: number; us: number }[];
}

export interface ProfileDifference {
  baseline: CellKey;
  candidate: CellKey;
  functions: { name: string; owner: string; baselineUs: number; candidateUs: number }[];
}

const LISTED_FUNCTIONS = 8;

export function profiles({ steps }: Run): Profile[] {
  return recordsOf(steps, "profile").map(({ setup, workload, files, frames, responses }) => {
    const totalUs = sum(frames.map((frame) => frame.selfUs));
    const byOwner = [...Map.groupBy(frames, (frame) => frame.owner)].map(([owner, owned]) => {
      const selfUs = sum(owned.map((frame) => frame.selfUs));
      return { owner, share: selfUs / totalUs, us: selfUs / responses };
    });
    return { setup, workload, files, byOwner: byOwner.sort((a, b) => b.us - a.us) };
  });
}

function mostDifferent(baseline: RecordOf<"profile">, candidate: RecordOf<"profile">): ProfileDifference["functions"] {
  const functions = new Map<string, ProfileDifference["functions"][number]>();
  for (const [side, { frames, responses }] of [
    ["baselineUs", baseline],
    ["candidateUs", candidate],
  ] as const) {
    for (const { name, owner, selfUs } of frames.filter((frame) => frame.name !== "(others)")) {
      const key = `${owner} ${name}`;
      functions.set(key, {
        name,
        owner,
        baselineUs: 0,
        candidateUs: 0,
        ...functions.get(key),
        [side]: selfUs / responses,
      });
    }
  }
  const gap = ({ baselineUs, candidateUs }: ProfileDifference["functions"][number]): number =>
    Math.abs(candidateUs - baselineUs);
  return [...functions.values()].sort((a, b) => gap(b) - gap(a)).slice(0, LISTED_FUNCTIONS);
}

export function profileDifferences({ plan, steps }: Run): ProfileDifference[] {
  const taken = new Map(recordsOf(steps, "profile").map((profile) => [cellId(profile), profile]));
  return plan.pairs.flatMap(({ baseline, candidate }) => {
    const [before, after] = [taken.get(cellId(baseline)), taken.get(cellId(candidate))];
    return before && after ? [{ baseline, candidate, functions: mostDifferent(before, after) }] : [];
  });
}
