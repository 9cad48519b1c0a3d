// Installs what the tests need, so that no test spends its time limit on a build.
import { join } from "node:path";
import { cached } from "../harness/tools/cache.ts";
import { runCommand } from "../harness/tools/command.ts";
import { HYPERFINE } from "../harness/tools/hyperfine.ts";
import { OHA } from "../harness/tools/oha.ts";
import { provideTool } from "../harness/tools/provide.ts";
import { condaCreate } from "../harness/tools/sources.ts";
import { provideRuntime } from "../runtimes/provide.ts";
import { DEFAULT_RUNTIMES, parseRuntime } from "../runtimes/spec.ts";

const say = (message) => console.error(message);

/** A program from PATH, else from conda-forge. */
export async function testTool(name) {
  if (Bun.which(name)) return Bun.which(name);
  if (!Bun.which("micromamba")) throw new Error(`The tests need ${name}, or micromamba to install it with.`);
  return join(await cached("test-tools", name, say, (folder) => condaCreate(folder, name)), "bin", name);
}

export function chromiumPath() {
  return (
    process.env.CHROMIUM ||
    ["chromium", "chromium-browser", "google-chrome"].map((name) => Bun.which(name)).find(Boolean)
  );
}

if (import.meta.main) {
  // With micromamba, everything can come from package registries.
  if (Bun.which("micromamba") && Bun.which("cargo")) process.env.HARNESS_SOURCES ??= "conda,cargo";
  for (const name of DEFAULT_RUNTIMES) await provideRuntime(parseRuntime(name), say);
  for (const recipe of [HYPERFINE, OHA]) await provideTool(recipe, say);
  for (const name of ["fnm", "actionlint"]) await testTool(name);
  if (!chromiumPath()) {
    if (process.getuid() !== 0 || !Bun.which("apt-get"))
      throw new Error("The tests need Chromium on PATH, or its path in CHROMIUM.");
    say("Installing Chromium");
    await runCommand(["apt-get", "update"]);
    await runCommand(["apt-get", "install", "-y", "chromium"], {
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });
  }
  process.exit(0);
}
