import { rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SetupError, unknownChoice } from "../errors.ts";
import { scratchPath } from "../platform/children.ts";
import { cacheRoot, type Say } from "./cache.ts";
import { installerEnv, runCommand } from "./command.ts";

const SOURCES = ["fnm", "nvm", "download", "conda", "cargo"] as const;
export type Source = (typeof SOURCES)[number];

export function allowedSources(): readonly string[] {
  const names = (process.env.HARNESS_SOURCES ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const choices = [...SOURCES, "none"];
  const unknown = names.find((name) => !choices.includes(name));
  if (unknown) throw unknownChoice("source in HARNESS_SOURCES", unknown, choices);
  return names.length > 0 ? names : SOURCES;
}

export interface Installer<T> {
  source: Source;
  /** The program that this source needs, when that is absent. */
  lacks?: string | null;
  install(): Promise<T>;
}

export function lacking(program: string): string | null {
  return Bun.which(program) ? null : program;
}

/** Tries each allowed source in turn. When none works, the error says what became of each. */
export async function installFromFirst<T>(what: string, installers: Installer<T>[], say: Say): Promise<T> {
  const problems: string[] = [];
  for (const { source, lacks, install } of installers) {
    if (!allowedSources().includes(source)) problems.push(`${source}: not in HARNESS_SOURCES`);
    else if (lacks) problems.push(`${source}: ${lacks} is not installed`);
    else {
      try {
        say(`Installing ${what} (${source})`);
        return await install();
      } catch (error) {
        problems.push(`${source}: ${messageOf(error)}`);
        say(`  That did not work: ${messageOf(error)}`);
      }
    }
  }
  throw new SetupError(`Could not install ${what}.\n${problems.map((problem) => `  ${problem}`).join("\n")}`);
}

export async function download(url: string): Promise<Buffer> {
  // A mirror's address may hold a password.
  const shown = url.replace(/\/\/[^/]*@/, "//");
  const response = await fetch(url, { signal: AbortSignal.timeout(10 * 60_000) }).catch((error) => {
    throw new SetupError(`cannot reach ${shown}: ${messageOf(error)}`);
  });
  if (!response.ok) throw new SetupError(`${shown} answered ${response.status}`);
  return Buffer.from(
    await response.arrayBuffer().catch(() => {
      throw new SetupError(`the download of ${shown} was cut short`);
    }),
  );
}

/** Unpacks a .tar.gz that has one top folder. */
export async function unpack(archive: Buffer, folder: string): Promise<void> {
  const file = scratchPath("archive.tar.gz");
  await Bun.write(file, archive);
  await runCommand(["tar", "-xzf", file, "-C", folder, "--strip-components=1", "--no-same-owner"]);
  rmSync(file);
}

export async function condaCreate(folder: string, spec: string): Promise<void> {
  // micromamba wants to make the folder itself.
  rmSync(folder, { recursive: true });
  const home = join(cacheRoot(), "conda");
  const env = { ...installerEnv(), MAMBA_ROOT_PREFIX: home, MAMBA_REGISTER_ENVS: "false" };
  await runCommand(["micromamba", "create", "-qy", "-p", folder, "--override-channels", "-c", "conda-forge", spec], {
    env,
  });
}

/** Installs the packages that the folder's package.json names, with the Bun that runs the harness. */
export async function installPackages(folder: string, ...flags: string[]): Promise<void> {
  await runCommand([process.execPath, "install", "--linker=hoisted", "--ignore-scripts", ...flags], { cwd: folder });
}
