import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import semver from "semver";
import { messageOf, SetupError } from "../errors.ts";
import { scratchPath } from "../platform/children.ts";
import { cached, cacheEntries, type Say } from "./cache.ts";
import { cleanEnv, runCommand } from "./command.ts";
import { condaCreate, download, type Installer, installFromFirst, lacking, type Source, unpack } from "./sources.ts";

export interface Tool {
  name: string;
  version: string;
  path: string;
}

export interface Recipe {
  name: string;
  pinned: string;
  oldest: string;
  repository: string;
  /** The makers' release asset for this machine: a bare executable or a .tar.gz. */
  asset: string;
  onCondaForge: boolean;
  buildTime: string;
}

async function identify({ name, oldest }: Recipe, path: string): Promise<Tool> {
  const printed = await runCommand([path, "--version"], { env: cleanEnv(), timeoutMs: 10_000 });
  const version = printed.startsWith(name) ? semver.coerce(printed)?.version : undefined;
  if (!version) throw new SetupError(`${path} does not say which version of ${name} it is`);
  if (semver.lt(version, oldest))
    throw new SetupError(`${name} ${version} at ${path} is too old: ${oldest} or later is needed`);
  return { name, version, path };
}

/** Looks on PATH and then in the cache, and says why it passes over any that it finds. */
export async function findTool(recipe: Recipe, say: Say): Promise<Tool | null> {
  const inCache = cacheEntries(recipe.name).map((folder) => join(folder, "bin", recipe.name));
  for (const path of [Bun.which(recipe.name), ...inCache]) {
    try {
      if (path) return await identify(recipe, path);
    } catch (error) {
      say(`Not used: ${messageOf(error)}`);
    }
  }
  return null;
}

async function downloadRelease({ name, pinned, repository, asset }: Recipe, bin: string): Promise<void> {
  const host = process.env.HARNESS_RELEASE_MIRROR || "https://github.com";
  const bytes = await download(`${host}/${repository}/releases/download/v${pinned}/${asset}`);
  mkdirSync(bin);
  if (asset.endsWith(".tar.gz")) await unpack(bytes, bin);
  else writeFileSync(join(bin, name), bytes, { mode: 0o755 });
}

export async function provideTool(recipe: Recipe, say: Say): Promise<Tool> {
  const found = await findTool(recipe, say);
  if (found) return found;
  const { name, pinned } = recipe;
  const from = (source: Source, lacks: string | null, fill: (folder: string) => Promise<unknown>): Installer<Tool> => ({
    source,
    lacks,
    async install() {
      const installed = (folder: string): Promise<Tool> => identify(recipe, join(folder, "bin", name));
      return installed(
        await cached(name, pinned, say, async (folder) => {
          await fill(folder);
          await installed(folder);
        }),
      );
    },
  });
  const build = (folder: string): Promise<string> => {
    say(`  Building ${name} from source takes ${recipe.buildTime} on two cores. This happens once.`);
    const cargo = ["cargo", "install", name, "--locked", "--version", pinned, "--root", folder];
    return runCommand([...cargo, "--target-dir", scratchPath("build")], { timeoutMs: 60 * 60_000 });
  };
  const installers = [
    from("download", null, (folder) => downloadRelease(recipe, join(folder, "bin"))),
    ...(recipe.onCondaForge
      ? [from("conda", lacking("micromamba"), (folder) => condaCreate(folder, `${name}=${pinned}`))]
      : []),
    from("cargo", lacking("cargo"), build),
  ];
  return installFromFirst(`${name} ${pinned}`, installers, say);
}
