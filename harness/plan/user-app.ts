import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseEnv } from "node:util";
import { InputError, messageOf, unknownChoice } from "../errors.ts";
import { type LoadedConfig, loadConfig } from "./config.ts";
import { type Config, type ConfigRequest, configSchema, HEADER_NAME, HEADER_VALUE, METHODS } from "./config-schema.ts";
import { readUserFile, readUserText } from "./files.ts";
import { LIMITS } from "./limits.ts";
import type { PlannedWorkload, UserAppSource } from "./plan.ts";
import { HIDDEN, type Redact, redactor } from "./secrets.ts";
import { DEFAULT_SIZE_TOLERANCE, httpRequest, type Workload } from "./workloads.ts";

export interface UserAppFlags {
  /** The folder that the flags' paths start from. */
  folder: string;
  entry?: string;
  config?: string;
  body?: string;
  request: string[];
  header: string[];
  env: string[];
}

export interface UserApp
  extends Pick<
    Config,
    "entry" | "start" | "runtimeFlags" | "build" | "install" | "port" | "readyPath" | "readyTimeout"
  > {
  source: UserAppSource;
  folder: string;
  env: Record<string, string>;
  /** For every request, the one for readiness too. */
  headers: Record<string, string>;
  workloads: { planned: PlannedWorkload; live: Workload }[];
  redact: Redact;
}

/** The messages never repeat the flag's text, which is a secret. */
function parseHeader(text: string): [string, string] {
  const [, name = "", value = ""] = /^\s*([^:]*?)\s*:\s*(.*?)\s*$/s.exec(text) ?? [];
  if (!HEADER_NAME.test(name) || !HEADER_VALUE.test(value)) {
    throw new InputError("--header must be 'Name: value', in printable ASCII on one line.");
  }
  return [name, value];
}

function parseVariable(text: string): [string, string] {
  const [, name, value] = /^([A-Za-z_][\w.-]*)=(.*)$/s.exec(text) ?? [];
  if (!name || value === undefined) throw new InputError("--env must be NAME=value.");
  return [name, value];
}

function parseRequest(text: string, bodyFile: string | undefined): ConfigRequest {
  const [, word = "GET", path] = /^(?:([a-z]+)\s+)?(\/\S*)$/i.exec(text.trim()) ?? [];
  const method = word.toUpperCase();
  if (!path) throw new InputError(`--request must be a method and a path, such as 'GET /users/42', not "${text}".`);
  if (!METHODS.includes(method)) throw unknownChoice("method", word, METHODS);
  return { method, path, headers: {}, bodyFile: takesBody(method) ? bodyFile : undefined };
}

function takesBody(method: string): boolean {
  return !["GET", "HEAD", "OPTIONS"].includes(method);
}

function lowerCased(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

/** Puts the place in the config file before the message of any error. */
function at<T>(place: string | undefined, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw place ? new InputError(`${place}: ${messageOf(error)}`) : error;
  }
}

function bodyOf({ method, body, bodyFile }: ConfigRequest, folder: string): Buffer<ArrayBuffer> | null {
  if (body === undefined && !bodyFile) return null;
  if (!takesBody(method)) throw new InputError(`A ${method} request cannot have a body.`);
  if (bodyFile) return readUserFile(resolve(folder, bodyFile), "body file", LIMITS.bodyBytes);
  return Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
}

function expectOnDisk(path: string, what: "entry" | "folder"): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new InputError(`The ${what} ${path} does not exist.`);
  if (stats.isDirectory() !== (what === "folder"))
    throw new InputError(`The ${what} ${path} is not a ${what === "entry" ? "file" : what}.`);
}

/** Joins the flags and the config file. Flags win, and `--request` replaces the config's requests. */
export async function loadUserApp(flags: UserAppFlags): Promise<UserApp> {
  const from = (path: string | undefined): string | undefined => path && resolve(flags.folder, path);
  const configFile = from(flags.config);
  const loaded: Partial<LoadedConfig> = configFile ? await loadConfig(configFile) : {};
  const { config = configSchema.parse({}), locate } = loaded;
  const folder = resolve(configFile ? dirname(configFile) : flags.folder, config.folder);
  at(locate?.(["folder"]), () => expectOnDisk(folder, "folder"));

  const entry = from(flags.entry) ?? (config.entry && resolve(folder, config.entry));
  if (!entry && !config.start) throw new InputError(`${configFile} needs "entry" or "start".`);
  // With a build step, the entry may be what it builds.
  if (entry && !config.build) at(flags.entry ? undefined : locate?.(["entry"]), () => expectOnDisk(entry, "entry"));

  const { envFile } = config;
  const fileEnv = envFile
    ? at(locate?.(["envFile"]), () => parseEnv(readUserText(resolve(folder, envFile), "env file")))
    : {};
  const flagEnv = Object.fromEntries(flags.env.map(parseVariable));
  const flagHeaders = lowerCased(Object.fromEntries(flags.header.map(parseHeader)));
  const env = { ...(fileEnv as Record<string, string>), ...config.env, ...flagEnv };
  const headers = { ...lowerCased(config.headers), ...flagHeaders };

  const asked = flags.request.map((text) => parseRequest(text, from(flags.body)));
  if (asked.length > LIMITS.requests)
    throw new InputError(`There are more than the limit of ${LIMITS.requests} requests.`);
  if (flags.body && !asked.some((request) => request.bodyFile))
    throw new InputError("--body needs a --request that takes one, such as 'POST /orders'.");
  const requests = asked.length > 0 ? asked : config.requests;
  const secrets = [env, headers, ...requests.map((request) => lowerCased(request.headers))].flatMap(
    Object.entries<string>,
  );
  const redact = redactor([...secrets, ...Object.entries(process.env)]);
  const redactPath = redactor(secrets);

  const names = new Set<string>();
  const workloads = requests.map((request, index) =>
    at(asked.length > 0 ? undefined : locate?.(["requests", index]), () => {
      const { method, path, status, sizeTolerance = DEFAULT_SIZE_TOLERANCE } = request;
      const description = redactPath(`${method} ${path}`);
      const name = request.name ?? description;
      if (names.size === names.add(name).size) throw new InputError(`Two requests are called "${name}".`);
      const body = bodyOf(request, folder);
      const { pathname, search } = new URL(`http://localhost${path}`);
      const sent = httpRequest(
        method,
        pathname + search,
        { ...headers, ...lowerCased(request.headers), ...flagHeaders },
        body,
      );
      const planned: PlannedWorkload = { name, kind: "user", description, bodyBytes: body?.length ?? 0 };
      return { planned, live: { name, main: { request: sent, status }, checks: [], env: {}, sizeTolerance } };
    }),
  );

  const source: UserAppSource = {
    folder: flags.folder,
    entry: flags.entry,
    config: flags.config,
    body: flags.body,
    requests: flags.request.map(redactPath),
    headerNames: Object.keys(flagHeaders),
    envNames: Object.keys(flagEnv),
  };
  return { ...config, source, folder, entry, start: entry ? undefined : config.start, env, headers, workloads, redact };
}

/** Finds the app of a stored run again, with the secrets that were given once more. */
export function reloadUserApp(
  source: UserAppSource,
  given: Pick<UserAppFlags, "request" | "header" | "env">,
): Promise<UserApp> {
  const headerNames = given.header.map((text) => parseHeader(text)[0].toLowerCase());
  const envNames = given.env.map((text) => parseVariable(text)[0]);
  const fromShell = source.envNames.filter((name) => !envNames.includes(name) && process.env[name] !== undefined);
  const missing = [
    ...source.headerNames.filter((name) => !headerNames.includes(name)).map((name) => `--header '${name}: …'`),
    ...source.envNames.filter((name) => ![...envNames, ...fromShell].includes(name)).map((name) => `--env ${name}=…`),
    ...(given.request.length === 0 && source.requests.some((text) => text.includes(HIDDEN)) ? ["each --request"] : []),
  ];
  if (missing.length > 0) throw new InputError(`Secrets are not stored, so give these again: ${missing.join(" ")}`);
  const env = [...fromShell.map((name) => `${name}=${process.env[name]}`), ...given.env];
  return loadUserApp({
    ...source,
    request: given.request.length > 0 ? given.request : source.requests,
    header: given.header,
    env,
  });
}
