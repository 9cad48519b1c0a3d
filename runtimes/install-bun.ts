import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { cached, type Say } from "../harness/tools/cache.ts";
import { installFromFirst, installPackages } from "../harness/tools/sources.ts";
import { identify, type Runtime } from "./identify.ts";

/** Takes the binary from the package that Bun's makers publish for each platform. */
export function installBun(range: string, say: Say): Promise<Runtime> {
  const name = `@oven/bun-${process.platform}-${process.arch === "arm64" ? "aarch64" : "x64"}`;
  const installed = (folder: string): Promise<Runtime> => identify(join(folder, "bin/bun"), "cache");
  const fill = async (folder: string): Promise<void> => {
    await Bun.write(join(folder, "package.json"), JSON.stringify({ dependencies: { [name]: range } }));
    await installPackages(folder);
    symlinkSync(join("node_modules", name, "bin"), join(folder, "bin"));
    await installed(folder);
  };
  const install = async (): Promise<Runtime> => installed(await cached("bun", range, say, fill));
  return installFromFirst(`Bun ${range}`, [{ source: "download", install }], say);
}
