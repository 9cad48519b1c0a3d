import { join } from "node:path";
import type { Summary } from "../analyse/summary.ts";
import { print } from "./progress.ts";

export function newFolder(name: string): string {
  const stem = join(
    "results",
    `${new Date().toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "")}-${name}`,
  );
  return `${stem}-${process.pid}`;
}

export async function publish(summary: Summary, folder: string, asJson: boolean): Promise<void> {
  await Bun.write(join(folder, "summary.json"), JSON.stringify(summary));
  if (asJson) await print(JSON.stringify(summary));
}
