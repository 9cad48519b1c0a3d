import semver from "semver";
import { parseRuntime } from "../../runtimes/spec.ts";
import { InputError } from "../errors.ts";
import { catalogApp, usesPackage } from "./catalog.ts";
import { type PlannedApp, type Setup, USER_APP } from "./plan.ts";

export interface AppChoice extends PlannedApp {
  id: string;
}

export interface PackageChoice {
  name: string;
  version: string;
}

export function parsePackage(text: string): PackageChoice {
  const [, name, version] = /^((?:@[\w.-]+\/)?[\w.-]+)@(.+)$/.exec(text.trim()) ?? [];
  if (!name || !version || !semver.validRange(version)) {
    throw new InputError(`"${text}" is not a package with a version, such as hono@4.13.13.`);
  }
  return { name, version };
}

function unused(name: string, apps: string[]): InputError {
  const known = new Set(
    apps.filter((app) => app !== USER_APP).flatMap((app) => Object.keys(catalogApp(app).dependencies)),
  );
  return new InputError(
    `No chosen built-in app uses the package "${name}". They use: ${[...known].join(", ") || "none"}.`,
  );
}

function uses(app: PlannedApp, name: string): boolean {
  return app.source !== USER_APP && usesPackage(catalogApp(app.source), name);
}

/** `hono`, `app`, or `hono+hono@4.13.13` for an app with another version of a package. */
export function parseApp(text: string): AppChoice {
  const [name = "", ...extras] = text.trim().split("+");
  const source = name.toLowerCase() === USER_APP ? USER_APP : catalogApp(name).name;
  const packages = extras.map(parsePackage);
  const stranger = packages.find((choice) => !uses({ source, overrides: {} }, choice.name));
  if (stranger) throw unused(stranger.name, [source]);
  const overrides = Object.fromEntries(packages.map((choice) => [choice.name, choice.version]));
  return { id: [source, ...extras].join("+"), source, overrides };
}

/** Applies `--with`. One version of a package replaces the pinned one; several make an app of each. */
export function withPackages(apps: AppChoice[], packages: PackageChoice[]): AppChoice[][] {
  let variants = apps.map((app) => [app]);
  for (const [name, choices] of Map.groupBy(packages, (choice) => choice.name)) {
    if (!apps.some((app) => uses(app, name)))
      throw unused(
        name,
        apps.map((app) => app.source),
      );
    const versions = [...new Set(choices.map((choice) => choice.version))];
    const vary = (app: AppChoice): AppChoice[] =>
      uses(app, name) && !app.overrides[name]
        ? versions.map((version) => ({
            ...app,
            id: versions.length > 1 ? `${app.id}+${name}@${version}` : app.id,
            overrides: { ...app.overrides, [name]: version },
          }))
        : [app];
    variants = variants.map((list) => list.flatMap(vary));
  }
  return variants;
}

export type RuntimeChoice = Pick<Setup, "runtime" | "runtimeSpec" | "flags">;

/** `node@24`, or with flags, `node@24 --max-semi-space-size=64`. A path may hold spaces. */
export function parseRuntimeChoice(text: string): RuntimeChoice {
  const firstFlag = text.search(/\s-{1,2}[a-z]/i);
  const { label } = parseRuntime(firstFlag < 0 ? text.trim() : text.slice(0, firstFlag).trim());
  const flags = firstFlag < 0 ? [] : text.slice(firstFlag).trim().split(/\s+/);
  return { runtime: [label, ...flags].join(" "), runtimeSpec: label, flags };
}

export function parseSetup(text: string): { app: AppChoice; runtime: RuntimeChoice } {
  const colon = text.indexOf(":");
  if (colon < 1) throw new InputError(`"${text}" is not a setup. Write APP:RUNTIME, such as express5:node@24.`);
  return { app: parseApp(text.slice(0, colon)), runtime: parseRuntimeChoice(text.slice(colon + 1)) };
}

export function makeSetup(app: string, runtime: RuntimeChoice, earlier: Setup[] = []): Setup {
  const label = `${app}:${runtime.runtime}`;
  const twins = earlier.filter((setup) => setup.label === label).length;
  return { id: twins > 0 ? `${label} #${twins + 1}` : label, label, app, ...runtime };
}

export function appTable(apps: AppChoice[]): Record<string, PlannedApp> {
  return Object.fromEntries(apps.map(({ id, source, overrides }) => [id, { source, overrides }]));
}

export function distinct<T>(items: T[], key: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}
