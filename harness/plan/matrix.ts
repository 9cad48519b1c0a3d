import semver from "semver";
import { parseRuntime } from "../../runtimes/spec.ts";
import { InputError } from "../errors.ts";
import { catalogApp } from "./catalog.ts";
import { groupsOf, packSetups, pairUp } from "./groups.ts";
import { type Layout, type Pair, type PlannedWorkload, type Setup, USER_APP } from "./plan.ts";
import { type AppChoice, appTable, makeSetup, type RuntimeChoice } from "./setups.ts";

export const CEILING_APP = "node-http";

export interface Matrix {
  /** Each app, as its variants under `--with`. */
  apps: AppChoice[][];
  runtimes: RuntimeChoice[];
  workloads: PlannedWorkload[];
  shard?: Layout["shard"];
}

function engineOf({ source }: AppChoice): string | undefined {
  return source === USER_APP ? undefined : catalogApp(source).harness.engine;
}

/** Whether its makers support it there, as far as can be told before anything is installed. */
function isExpectedToRun({ source }: AppChoice, setup: Setup): boolean {
  const spec = parseRuntime(setup.runtimeSpec);
  if (source === USER_APP || spec.kind === "path") return true;
  const { only = spec.kind, node = "*" } = catalogApp(source).harness;
  return only === spec.kind && (spec.kind === "bun" || semver.intersects(node, spec.range));
}

/** A shard takes whole apps, each with its engine, and bare node:http: all that is compared stays on one machine. */
function appsOfShard(apps: AppChoice[][], { index, count }: NonNullable<Layout["shard"]>): AppChoice[][] {
  const familyOf = ([app]: AppChoice[]): string => (app ? (engineOf(app) ?? app.source) : "");
  const families = [
    ...Map.groupBy(
      apps.filter((app) => familyOf(app) !== CEILING_APP),
      familyOf,
    ),
  ];
  if (count > Math.max(1, families.length)) {
    throw new InputError(`These apps split into at most ${Math.max(1, families.length)} shards, not ${count}.`);
  }
  const largestFirst = families.sort(([, a], [, b]) => b.length - a.length).map(([family]) => family);
  const mine = [CEILING_APP, ...largestFirst.filter((_, at) => at % count === index - 1)];
  return apps.filter((app) => mine.includes(familyOf(app)));
}

/** Every app on every runtime. The apps of one runtime take turns together, and a reference links the groups. */
export function matrixLayout({ runtimes, workloads, shard, ...matrix }: Matrix): Layout {
  const variants = shard ? appsOfShard(matrix.apps, shard) : matrix.apps;
  const apps = variants.flat();
  const rows = new Map(apps.map((app) => [app, runtimes.map((runtime) => makeSetup(app.id, runtime))]));
  const at = (app: AppChoice | undefined, column: number): Setup | undefined => app && rows.get(app)?.[column];
  const named = (source: string | undefined): AppChoice | undefined => apps.find((app) => app.source === source);

  const pairs: Pair[] = [];
  for (const [app, row] of rows) {
    const baseline = row.find((setup) => isExpectedToRun(app, setup));
    pairs.push(...pairUp("runtime", baseline, row, workloads));
    const firstVariant = variants.find((list) => list.includes(app))?.[0];
    row.forEach((setup, column) => {
      pairs.push(
        ...pairUp("ceiling", at(named(CEILING_APP), column), [setup], workloads),
        ...pairUp("engine", at(named(engineOf(app)), column), [setup], workloads),
        ...pairUp("version", at(firstVariant, column), [setup], workloads),
      );
    });
  }

  const setups = [...rows.values()].flat();
  const sound = [...rows].flatMap(([app, row]) => row.filter((setup) => isExpectedToRun(app, setup)));
  const onNode = sound.filter((setup) => !setup.runtimeSpec.startsWith("bun"));
  // On Bun the generator is the limit, which would make a reference follow the wrong core.
  const reference = onNode.findLast((setup) => setup.app === CEILING_APP) ?? onNode.at(-1) ?? sound[0];
  const byRuntime = [...Map.groupBy(setups, (setup) => setup.runtime).values()];
  const groups = packSetups(byRuntime, reference).flatMap((members) => groupsOf(members, workloads));
  return { apps: appTable(apps), setups, workloads, groups, pairs, shard };
}

/** Each app by itself, on its first runtime against the others. */
export function upgradeLayout({ apps: variants, runtimes, workloads }: Matrix): Layout {
  const apps = variants.flat();
  const rows = apps.map((app) => runtimes.map((runtime) => makeSetup(app.id, runtime)));
  return {
    apps: appTable(apps),
    setups: rows.flat(),
    workloads,
    groups: rows.flatMap((row) => groupsOf(row, workloads)),
    pairs: rows.flatMap((row) => pairUp("runtime", row[0], row, workloads)),
  };
}

/** The first setup against each of the others. */
export function compareLayout(
  chosen: { app: AppChoice; runtime: RuntimeChoice }[],
  workloads: PlannedWorkload[],
): Layout {
  const setups: Setup[] = [];
  for (const { app, runtime } of chosen) setups.push(makeSetup(app.id, runtime, setups));
  const groups = packSetups([setups], setups[0]).flatMap((members) => groupsOf(members, workloads));
  return {
    apps: appTable(chosen.map(({ app }) => app)),
    setups,
    workloads,
    groups,
    pairs: pairUp("setup", setups[0], setups, workloads),
  };
}
