import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sum } from "simple-statistics";
import { messageOf, SetupError } from "../errors.ts";
import { type CatalogApp, catalogApp, lockOf } from "../plan/catalog.ts";
import type { PlannedApp } from "../plan/plan.ts";
import type { AppFacts } from "../store/environment.ts";
import { cached, type Say } from "../tools/cache.ts";
import { installPackages } from "../tools/sources.ts";

export interface InstalledApp {
  folder: string;
  entry: string;
  facts: AppFacts;
  /** The Node versions that the app and each of its packages declare support for. */
  engines: { name: string; range: string }[];
}

// Given here because Bun ignores a tsconfig.json under node_modules, where an installed harness lives.
const DECORATORS = JSON.stringify({ compilerOptions: { experimentalDecorators: true, emitDecoratorMetadata: true } });

/** One JavaScript file for every runtime, holding the app's own code and none of its packages. */
async function transpile(app: CatalogApp): Promise<string> {
  const transpiler = new Bun.Transpiler({ loader: "ts", target: "node", tsconfig: DECORATORS });
  const { outputs } = await Bun.build({
    entrypoints: [join(app.folder, "server.ts")],
    target: "node",
    packages: "external",
    // Leaves out the comments that name each source's path, so that the result is the same wherever it is built.
    minify: { whitespace: true },
    plugins: [
      {
        name: "typescript",
        setup(build) {
          build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
            contents: transpiler.transformSync(readFileSync(path)),
            loader: "js",
          }));
        },
      },
    ],
  }).catch((error) => {
    throw new SetupError(`Cannot transpile ${app.name}: ${messageOf(error?.errors?.[0] ?? error)}`);
  });
  return (await outputs[0]?.text()) ?? "";
}

const MANIFEST = /^(?:.*\/node_modules\/)?(?:@[^/]+\/)?[^/]+\/package\.json$/;

interface Inventory {
  bytes: number;
  packages: { name: string; version: string; engines?: { node?: string } }[];
}

async function inventory(modules: string): Promise<Inventory> {
  const files = existsSync(modules) ? [...new Bun.Glob("**").scanSync({ cwd: modules, dot: true })] : [];
  const manifests = await Promise.all(
    files
      .filter((file) => MANIFEST.test(file))
      .sort()
      .map((file) => Bun.file(join(modules, file)).json()),
  );
  return {
    bytes: sum(files.map((file) => lstatSync(join(modules, file)).size)),
    packages: manifests.map(({ name, version, engines }) => ({ name, version, engines })),
  };
}

export async function installApp({ source, overrides }: PlannedApp, say: Say): Promise<InstalledApp> {
  const app = catalogApp(source);
  const code = await transpile(app);
  const lock = lockOf(app);
  const replaced = Object.entries(app.dependencies).map(([name, version]) => [name, overrides[name] ?? version]);
  const manifest = JSON.stringify({
    dependencies: Object.fromEntries(replaced),
    overrides: { ...app.overrides, ...overrides },
  });
  const fingerprint = Bun.SHA256.hash([code, manifest, lock].join("\0"), "hex");

  const folder = await cached("apps", `${source}-${fingerprint.slice(0, 16)}`, say, async (target) => {
    await Bun.write(join(target, "server.mjs"), code);
    await Bun.write(join(target, "package.json"), manifest);
    if (lock) await Bun.write(join(target, "bun.lock"), lock);
    if (replaced.length > 0) {
      say(`Installing the packages of ${source}`);
      await installPackages(target, ...(lock && Object.keys(overrides).length === 0 ? ["--frozen-lockfile"] : []));
    }
    await Bun.write(join(target, "inventory.json"), JSON.stringify(await inventory(join(target, "node_modules"))));
  });

  const { bytes, packages }: Inventory = await Bun.file(join(folder, "inventory.json")).json();
  const named = packages.filter(({ name }) =>
    [app.dependencies, app.overrides, overrides].some((table) => Object.hasOwn(table, name)),
  );
  const declared = packages.map(({ name, version, engines }) => ({
    name: `${name} ${version}`,
    range: engines?.node ?? "*",
  }));
  return {
    folder,
    entry: join(folder, "server.mjs"),
    facts: {
      fingerprint,
      packages: Object.fromEntries(named.map(({ name, version }) => [name, version])),
      installBytes: bytes,
      packageCount: packages.length,
      onBun: app.harness.onBun,
    },
    engines: [{ name: source, range: app.harness.node ?? "*" }, ...declared],
  };
}
