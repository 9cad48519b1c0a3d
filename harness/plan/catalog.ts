import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { InputError, messageOf, unknownChoice } from "../errors.ts";
import { subfolders } from "../tools/cache.ts";

const versions = z.record(z.string(), z.string());
const manifestSchema = z.object({
  dependencies: versions.default({}),
  overrides: versions.default({}),
  harness: z.strictObject({
    description: z.string(),
    order: z.number().default(100),
    byDefault: z.boolean().default(true),
    onBun: z.enum(["Bun.serve", "node:http"]),
    only: z.enum(["node", "bun"]).optional(),
    /** The Node versions that its makers support, where their packages do not declare them. */
    node: z.string().optional(),
    /** The app that this one is a layer over. */
    engine: z.string().optional(),
  }),
});

export type CatalogApp = z.infer<typeof manifestSchema> & { name: string; folder: string };

export const LOCK_FILE = "packages.lock";

function readApp(folder: string): CatalogApp {
  const file = join(folder, "package.json");
  try {
    return { ...manifestSchema.parse(JSON.parse(readFileSync(file, "utf8"))), name: basename(folder), folder };
  } catch (error) {
    throw new InputError(`${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`);
  }
}

let apps: CatalogApp[] | undefined;

/** The folders of apps/, and of the folder that HARNESS_APPS names. */
export function catalog(): CatalogApp[] {
  const extra = process.env.HARNESS_APPS;
  apps ??= [join(import.meta.dir, "../../apps"), ...(extra ? [resolve(extra)] : [])]
    .flatMap(subfolders)
    .filter((folder) => existsSync(join(folder, "server.ts")))
    .map(readApp)
    .sort((a, b) => a.harness.order - b.harness.order || a.name.localeCompare(b.name));
  return apps;
}

export function catalogApp(name: string): CatalogApp {
  const found = catalog().find((app) => app.name.toLowerCase() === name.toLowerCase());
  if (!found)
    throw unknownChoice(
      "app",
      name,
      catalog().map((app) => app.name),
    );
  return found;
}

export function defaultApps(): string[] {
  return catalog()
    .filter((app) => app.harness.byDefault)
    .map((app) => app.name);
}

export function lockOf(app: CatalogApp): string | null {
  const file = join(app.folder, LOCK_FILE);
  return existsSync(file) ? readFileSync(file, "utf8") : null;
}

export function usesPackage(app: CatalogApp, name: string): boolean {
  return Object.hasOwn(app.dependencies, name) || (lockOf(app)?.includes(`["${name}@`) ?? false);
}
