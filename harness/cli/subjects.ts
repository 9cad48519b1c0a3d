import { InputError } from "../errors.ts";
import { type PlannedWorkload, USER_APP } from "../plan/plan.ts";
import {
  type AppChoice,
  distinct,
  type PackageChoice,
  parseApp,
  parsePackage,
  parseRuntimeChoice,
  type RuntimeChoice,
  withPackages,
} from "../plan/setups.ts";
import { loadUserApp, type UserApp } from "../plan/user-app.ts";
import { chooseWorkloads, WORKLOADS } from "../plan/workloads.ts";
import { type Arguments, type Flags, text } from "./arguments.ts";

export const APPS_FLAG: Flags = { apps: text("A,B", "Apps; `list` shows them") };
export const RUNTIMES_FLAG: Flags = { runtimes: text("R,S", "Runtimes, such as node@24, bun@1.4.3 or a path") };
export const WORKLOADS_FLAG: Flags = { workloads: text("W,X", "Workloads, or the names of your requests") };

export const SECRET_FLAGS: Flags = {
  request: text("'GET /path'", "A request to measure; any number"),
  header: text("'Name: value'", "A header for every request; any number"),
  env: text("NAME=value", "A variable for your app; any number"),
};

export const USER_APP_FLAGS: Flags = {
  entry: text("FILE", "Your own server, which gets its port in PORT"),
  config: text("FILE", "Your own server, described in JSONC or TypeScript"),
  ...SECRET_FLAGS,
  body: text("FILE", "The body of each --request that takes one"),
};

export function readPackages(args: Arguments): PackageChoice[] {
  return (args.list("with") ?? []).map(parsePackage);
}

export function readRuntimes(names: string[]): RuntimeChoice[] {
  return distinct(names.map(parseRuntimeChoice), (choice) => choice.runtime);
}

export function checkUserAppIsGiven(apps: AppChoice[], userApp: UserApp | undefined): void {
  const isNamed = apps.some((app) => app.source === USER_APP);
  if (isNamed && !userApp)
    throw new InputError(
      `"${USER_APP}" is your own app. Give it with --entry FILE or --config FILE, in compare, upgrade or startup.`,
    );
  if (userApp && !isNamed)
    throw new InputError(`Your app is given but not measured. Call it "${USER_APP}", as in ${USER_APP}:node@24.`);
}

export function readApps(args: Arguments, byDefault: string[], userApp?: UserApp): AppChoice[][] {
  const names = args.list("apps") ?? (userApp ? [USER_APP] : byDefault);
  const apps = distinct(names.map(parseApp), (app) => app.id);
  checkUserAppIsGiven(apps, userApp);
  return withPackages(apps, readPackages(args));
}

/** Without requests of its own, an app gets the built-in workloads if any are named or `builtInFits`, else `GET /`. */
export async function readUserApp(args: Arguments, builtInFits = false): Promise<UserApp | undefined> {
  const [entry, config] = [args.one("entry"), args.one("config")];
  if (!entry && !config) {
    const stray = Object.keys(USER_APP_FLAGS).find((name) => args.has(name));
    if (stray) throw new InputError(`--${stray} is for your own app, so it needs --entry or --config.`);
    return undefined;
  }
  const flags = {
    folder: process.cwd(),
    entry,
    config,
    body: args.one("body"),
    request: args.every("request"),
    header: args.every("header"),
    env: args.every("env"),
  };
  const app = await loadUserApp(flags);
  return app.workloads.length > 0 || builtInFits || args.has("workloads")
    ? app
    : loadUserApp({ ...flags, request: ["GET /"] });
}

export function readWorkloads(args: Arguments, userApp: UserApp | undefined, byDefault?: string[]): PlannedWorkload[] {
  const own = userApp?.workloads.map(({ planned }) => planned) ?? [];
  return own.length > 0
    ? chooseWorkloads(args.list("workloads"), own)
    : chooseWorkloads(args.list("workloads") ?? byDefault, WORKLOADS);
}
