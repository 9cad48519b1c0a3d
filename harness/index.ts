#!/usr/bin/env -S bun --no-env-file --no-install --config=/dev/null
// Imports nothing that needs installing, so that it runs in a fresh clone.
import { join } from "node:path";
import manifest from "../package.json";

const root = join(import.meta.dir, "..");

function isInstalled(name: string): boolean {
  try {
    return Boolean(Bun.resolveSync(name, root));
  } catch {
    return false;
  }
}

function refuse(message: string): never {
  console.error(message);
  process.exit(3);
}

if (process.platform === "win32") refuse("The harness needs Linux or macOS. On Windows, run it in WSL.");
if (!Bun.semver.satisfies(Bun.version, manifest.engines.bun)) {
  refuse(`The harness needs Bun ${manifest.engines.bun}, and this is ${Bun.version}. Try \`npx bun@latest harness\`.`);
}

if (Object.keys(manifest.dependencies).every(isInstalled)) {
  const { main } = await import("./cli/main.ts");
  process.exit(await main(process.argv.slice(2)));
}

if (process.env.HARNESS_INSTALLED) refuse(`The harness's own packages are missing from ${root}.`);
console.error("Installing the harness's own packages");
const install = Bun.spawnSync([process.execPath, "install", "--production", "--frozen-lockfile"], { cwd: root });
if (!install.success) refuse(`Could not install them into ${root}, which must be writable once:\n${install.stderr}`);
// Bun remembers what it failed to resolve, so this process starts again in place.
process.execve?.(process.execPath, [process.execPath, ...process.execArgv, ...process.argv.slice(1)], {
  ...process.env,
  HARNESS_INSTALLED: "1",
});
refuse("The packages are installed. Run the command again.");
