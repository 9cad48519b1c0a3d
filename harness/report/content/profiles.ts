import type { Summary } from "../../analyse/summary.ts";
import { OWNERS } from "../../measure/cpuprofile.ts";
import type { CellKey } from "../../plan/plan.ts";
import { formatNumber, formatPercent } from "../format.ts";
import type { Table } from "../model.ts";

const LISTED_PACKAGES = 4;

export function profileTables({ profiles, profileDifferences }: Summary): Table[] {
  const nameOf = ({ setup, workload }: CellKey): string => `${setup}, ${workload}`;
  const fixed: string[] = Object.values(OWNERS);
  const byOwner: Table = {
    title: "Where the time goes",
    note: "Self time, from a separate pass under the profiler. Bun's profiler sees JavaScript only, not its native server or its garbage collector. The files are under profiles/.",
    head: ["Cell", ...fixed, "packages"],
    rows: profiles.map((profile) => {
      const shareOf = (owner: string): string => {
        const found = profile.byOwner.find((one) => one.owner === owner);
        return found ? formatPercent(found.share, 1) : "–";
      };
      const packages = profile.byOwner.filter(({ owner }) => !fixed.includes(owner)).slice(0, LISTED_PACKAGES);
      return [
        nameOf(profile),
        ...fixed.map(shareOf),
        packages.map(({ owner }) => `${owner} ${shareOf(owner)}`).join(", "),
      ];
    }),
  };
  const differing = profileDifferences.map(
    ({ baseline, candidate, functions }): Table => ({
      title: `Functions that differ most: ${nameOf(candidate)} against ${nameOf(baseline)}`,
      note: "Profiled µs a request, from one pass each: a pointer, not a measurement. Inlining moves time between functions.",
      head: ["Function", "In", "Baseline", "Candidate"],
      rows: functions.map(({ name, owner, baselineUs, candidateUs }) => [
        name,
        owner,
        formatNumber(baselineUs),
        formatNumber(candidateUs),
      ]),
    }),
  );
  return [byOwner, ...differing];
}
