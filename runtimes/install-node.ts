import { existsSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import semver from "semver";
import { z } from "zod";
import { SetupError } from "../harness/errors.ts";
import { cached, type Say } from "../harness/tools/cache.ts";
import { installerEnv, runCommand } from "../harness/tools/command.ts";
import { condaCreate, download, installFromFirst, lacking, unpack } from "../harness/tools/sources.ts";
import { findRuntime, fnmRoot, nvmRoot } from "./discover.ts";
import { identify, type Runtime } from "./identify.ts";

const MIRROR_VARIABLES = [
  "NODEJS_ORG_MIRROR",
  "NODE_MIRROR",
  "NVM_NODEJS_ORG_MIRROR",
  "FNM_NODE_DIST_MIRROR",
  "N_NODE_MIRROR",
];

function mirror(): string {
  const chosen = MIRROR_VARIABLES.map((name) => process.env[name]).find(Boolean);
  return (chosen ?? "https://nodejs.org/dist").replace(/\/+$/, "");
}

/** fnm and nvm make their first install the user's default Node, which is not ours to choose. */
async function throughManager(range: string, defaultAlias: string, argv: string[]): Promise<Runtime> {
  const hadDefault = lstatSync(defaultAlias, { throwIfNoEntry: false });
  const mirrors = { FNM_NODE_DIST_MIRROR: mirror(), NVM_NODEJS_ORG_MIRROR: mirror() };
  const roots = { FNM_DIR: fnmRoot(), NVM_DIR: nvmRoot() };
  const env = {
    ...mirrors,
    ...installerEnv(),
    ...roots,
    PREFIX: undefined,
    NPM_CONFIG_PREFIX: undefined,
    npm_config_prefix: undefined,
  };
  try {
    await runCommand(argv, { env });
  } finally {
    if (!hadDefault) rmSync(defaultAlias, { force: true });
  }
  const runtime = await findRuntime("node", range);
  if (!runtime)
    throw new SetupError("it was installed but does not start (on Linux, Node 25 and later need libatomic)");
  return runtime;
}

async function intoCache(name: string, say: Say, fill: (folder: string) => Promise<void>): Promise<Runtime> {
  const installed = (folder: string): Promise<Runtime> => identify(join(folder, "bin/node"), "cache");
  return installed(
    await cached("node", name, say, async (folder) => {
      await fill(folder);
      await installed(folder);
    }),
  );
}

async function newestRelease(range: string): Promise<string> {
  const index = z
    .array(z.object({ version: z.string() }))
    .parse(JSON.parse(String(await download(`${mirror()}/index.json`))));
  const version = semver.clean(
    semver.maxSatisfying(
      index.map((release) => release.version),
      range,
    ) ?? "",
  );
  if (!version) throw new SetupError(`no release of Node matches ${range}`);
  return version;
}

async function fromArchive(range: string, say: Say): Promise<Runtime> {
  const version = semver.valid(range) ?? (await newestRelease(range));
  const file = `node-v${version}-${process.platform}-${process.arch}.tar.gz`;
  return intoCache(`official-${version}`, say, async (folder) => {
    const sums = String(await download(`${mirror()}/v${version}/SHASUMS256.txt`));
    const archive = await download(`${mirror()}/v${version}/${file}`);
    const expected = `${Bun.SHA256.hash(archive, "hex")}  ${file}`;
    if (!sums.split(/\r?\n/).includes(expected))
      throw new SetupError(`${file} does not match its checksum in SHASUMS256.txt`);
    await unpack(archive, folder);
  });
}

export function installNode(range: string, say: Say): Promise<Runtime> {
  const nvmScript = join(nvmRoot(), "nvm.sh");
  // Without -b, nvm answers a failed download by compiling Node.
  const nvm = ["bash", "-c", '. "$1" --no-use && nvm install -b --no-progress "$2"', "nvm", nvmScript, range];
  return installFromFirst(
    `Node ${range}`,
    [
      {
        source: "fnm",
        lacks: lacking("fnm"),
        install: () =>
          throughManager(range, join(fnmRoot(), "aliases/default"), ["fnm", "install", range, "--progress", "never"]),
      },
      {
        source: "nvm",
        lacks: existsSync(nvmScript) ? null : "nvm",
        install: () => throughManager(range, join(nvmRoot(), "alias/default"), nvm),
      },
      { source: "download", install: () => fromArchive(range, say) },
      {
        source: "conda",
        lacks: lacking("micromamba"),
        install: () => intoCache(`conda-${range}`, say, (folder) => condaCreate(folder, `nodejs=${range}`)),
      },
    ],
    say,
  );
}
