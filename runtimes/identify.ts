import { existsSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import semver from "semver";
import { z } from "zod";
import { SetupError } from "../harness/errors.ts";
import { cleanEnv, installerEnv, runCommand } from "../harness/tools/command.ts";

export const runtimeSchema = z.object({
  kind: z.enum(["node", "bun"]),
  version: z.string(),
  arch: z.string(),
  /** The real binary, never a shim. */
  path: z.string(),
  /** Where it was found: fnm, nvm, PATH, cache and so on. */
  foundIn: z.string(),
  /** Who built it. Builds of one version differ in speed. */
  origin: z.enum(["official", "conda-forge", "other"]),
  /** Node's. A build may link another than the official one has. */
  libuv: z.string().optional(),
});
export type Runtime = z.infer<typeof runtimeSchema>;

/** libuv 1.45, which came with Node 20, accepts one connection for each turn of the event loop. Older ones take all. */
export function acceptsSingly({ kind, version, libuv }: Runtime): boolean {
  return kind === "node" && (libuv ? semver.satisfies(libuv, ">=1.45.0-0") : semver.satisfies(version, ">=20"));
}

const QUESTION =
  "console.log(JSON.stringify({ path: process.execPath, arch: process.arch, versions: process.versions }))";
const answerSchema = z.object({
  path: z.string(),
  arch: z.string(),
  versions: z.object({ node: z.string(), bun: z.string().optional(), uv: z.string().optional() }),
});

/** Version managers and the harness's own downloads hold the Node project's builds. */
const OFFICIAL_LAYOUT =
  /\/(node-versions\/v[\d.]+\/installation|(versions|installs|image)\/node(js)?\/v?[\d.]+|node\/official-[\d.]+|hostedtoolcache\/node\/[\d.]+\/\w+)\/bin\/node$/;

function originOf(kind: Runtime["kind"], path: string): Runtime["origin"] {
  if (existsSync(join(path, "../../conda-meta"))) return "conda-forge";
  return kind === "bun" || OFFICIAL_LAYOUT.test(path) ? "official" : "other";
}

/** Asks a binary who it is: it may be a shim, and `node` may be Bun. */
export async function identify(candidate: string, foundIn: string): Promise<Runtime> {
  // A shim needs its manager's variables to find the real binary.
  const env = foundIn === "cache" ? cleanEnv() : installerEnv();
  // Bun would run the preloads of a bunfig.toml in this folder.
  const cwd = basename(candidate).startsWith("bun") ? "/" : undefined;
  const printed = await runCommand([resolve(candidate), "-e", QUESTION], { cwd, env, timeoutMs: 20_000 });
  let answer: z.infer<typeof answerSchema>;
  try {
    answer = answerSchema.parse(JSON.parse(printed.trim().split("\n").at(-1) ?? ""));
  } catch {
    throw new SetupError(`${candidate} is neither Node nor Bun.`);
  }
  const { versions, arch } = answer;
  const kind = versions.bun ? "bun" : "node";
  const path = realpathSync(answer.path);
  const libuv = versions.bun ? undefined : versions.uv;
  return { kind, version: versions.bun ?? versions.node, arch, path, foundIn, origin: originOf(kind, path), libuv };
}
