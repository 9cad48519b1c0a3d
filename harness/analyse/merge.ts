import { sum } from "simple-statistics";
import { InputError } from "../errors.ts";
import { CEILING_APP } from "../plan/matrix.ts";
import { cellId, must } from "../plan/plan.ts";
import { distinct } from "../plan/setups.ts";
import { environmentChanges } from "../store/environment.ts";
import { comparisonKey } from "./comparisons.ts";
import { settingChanges } from "./diff.ts";
import type { Summary } from "./summary.ts";
import type { Warning } from "./warnings.ts";

function checkMergeable(parts: Summary[]): void {
  const [first, ...others] = parts as [Summary, ...Summary[]];
  const refuse = (why: string): never => {
    throw new InputError(`These runs cannot be merged: ${why}. \`diff\` compares two runs.`);
  };
  if (parts.some(({ command }) => command !== "all")) refuse("only runs of `all` can");
  for (const other of others) {
    const versions = environmentChanges(first, other).filter(
      ({ area, before, after }) => area !== "machine" && before !== "absent" && after !== "absent",
    );
    const [change] = [...settingChanges(first, other), ...versions];
    if (change) refuse(`${change.what} is ${change.before} in one and ${change.after} in another`);
    if (other.shard?.count !== first.shard?.count) refuse("they were not split into the same number of shards");
  }
  const seen = new Set<string>();
  for (const cell of parts.flatMap(({ cells }) => cells).filter(({ app }) => app !== CEILING_APP)) {
    if (seen.size === seen.add(cellId(cell)).size) refuse(`${cell.setup} on ${cell.workload} is in more than one`);
  }
}

function firstOfEach<T>(items: T[], key: (item: T) => string): T[] {
  return [...Map.groupBy(items, key).values()].flatMap((alike) => alike.slice(0, 1));
}

/** Joins shards. Each was analysed alone, so no ratio or ranking spans two machines. */
export function merge(unordered: Summary[]): Summary {
  checkMergeable(unordered);
  const parts = unordered.toSorted((a, b) => (a.shard?.index ?? 0) - (b.shard?.index ?? 0));
  const first = must(parts[0], "run");
  const absent = Array.from({ length: first.shard?.count ?? 0 }, (_, at) => at + 1).filter(
    (index) => !parts.some(({ shard }) => shard?.index === index),
  );
  const warnings: Warning[] = [
    ...(absent.length > 0
      ? [
          {
            code: "partial",
            message: `This report is partial: it lacks shard ${absent.join(", ")} of ${first.shard?.count}.`,
          },
        ]
      : []),
    {
      code: "merged",
      message: `Merged from ${parts.length} runs. Every ratio comes from one of them; rates from different ones cannot be compared. The figures of ${CEILING_APP} are the first run's.`,
    },
  ];
  const joined = <T>(list: (part: Summary) => T[]): T[] => parts.flatMap(list);
  return {
    ...first,
    argv: first.argv.filter((word, at, words) => word !== "--shard" && words[at - 1] !== "--shard"),
    shard: undefined,
    complete: absent.length === 0 && parts.every(({ complete }) => complete),
    measuredMs: sum(parts.map(({ measuredMs }) => measuredMs)),
    parts: parts.map(({ machine, startedAt, apps }) => ({ machine, startedAt, apps: Object.keys(apps) })),
    runtimes: Object.fromEntries(joined(({ runtimes }) => Object.entries(runtimes))),
    apps: Object.fromEntries(joined(({ apps }) => Object.entries(apps))),
    workloads: distinct(
      joined(({ workloads }) => workloads),
      ({ name }) => name,
    ),
    warnings: distinct([...warnings, ...joined((part) => part.warnings)], ({ message }) => message),
    cells: firstOfEach(
      joined(({ cells }) => cells),
      cellId,
    ),
    startup: firstOfEach(
      joined(({ startup }) => startup),
      ({ setup }) => setup,
    ),
    comparisons: firstOfEach(
      joined(({ comparisons }) => comparisons),
      comparisonKey,
    ),
    rankings: joined(({ rankings }) => rankings),
  };
}
