import { findRuntime } from "../../../runtimes/discover.ts";
import { DEFAULT_RUNTIMES, parseRuntime } from "../../../runtimes/spec.ts";
import { machineWarnings } from "../../analyse/warnings.ts";
import { EXIT } from "../../errors.ts";
import { catalog } from "../../plan/catalog.ts";
import { READ_PATHS } from "../../plan/ladder.ts";
import { WORKLOADS } from "../../plan/workloads.ts";
import { platform } from "../../platform/index.ts";
import { machineText } from "../../report/content/about.ts";
import { formatPercent } from "../../report/format.ts";
import { renderTable } from "../../report/render/terminal.ts";
import { describeMachine, type Machine } from "../../store/environment.ts";
import { cacheRoot } from "../../tools/cache.ts";
import { HYPERFINE } from "../../tools/hyperfine.ts";
import { OHA } from "../../tools/oha.ts";
import { findTool } from "../../tools/provide.ts";
import { allowedSources } from "../../tools/sources.ts";
import { type Command, command } from "../arguments.ts";
import { openFileLimit } from "../prepare.ts";
import { print } from "../progress.ts";
import { JSON_FLAG } from "../settings.ts";

export const list: Command = command(
  { name: "list", description: "List the apps, runtimes and workloads" },
  JSON_FLAG,
  ["list"],
  async (args) => {
    const apps = catalog().map(({ name, harness: { description, byDefault }, dependencies }) => ({
      name,
      description,
      byDefault,
      packages: dependencies,
    }));
    const workloads = WORKLOADS.map(({ name, description }) => ({ name, description }));
    const text = [
      renderTable({
        title: "Apps",
        head: ["Name", "What it is", "In `all`"],
        rows: apps.map((app) => [app.name, app.description, app.byDefault ? "yes" : "when named"]),
      }),
      `Runtimes\n  By default: ${DEFAULT_RUNTIMES.join(", ")}\n  On request: any other, such as node@22.11.0, node@lts/jod, bun@1.4.3 or the path of a binary`,
      renderTable({
        title: "Workloads",
        head: ["Name", "Request"],
        rows: workloads.map(({ name, description }) => [name, description]),
      }),
      `Read paths, for \`adapter\`\n  ${READ_PATHS.join(", ")}`,
    ];
    await print(
      args.has("json")
        ? JSON.stringify({ apps, runtimes: DEFAULT_RUNTIMES, workloads, readPaths: READ_PATHS }, null, 2)
        : text.join("\n\n"),
    );
    return EXIT.done;
  },
);

const WATCH_MS = 500;
const COMFORTABLE_OPEN_FILES = 1024;

async function busyShare({ cores }: Machine): Promise<number | null> {
  const cpus = [...new Set([...cores.server, ...cores.generator])];
  const before = platform.coreTimes(cpus);
  await Bun.sleep(WATCH_MS);
  const after = platform.coreTimes(cpus);
  return before && after && 1 - (after.idleMs - before.idleMs) / (WATCH_MS * cpus.length);
}

export const doctor: Command = command(
  { name: "doctor", description: "Show what is installed, and what is wrong with this machine" },
  JSON_FLAG,
  ["doctor"],
  async (args) => {
    const machine = describeMachine();
    const problems = machineWarnings(machine).map(({ message }) => message);
    const [busy, openFiles] = [await busyShare(machine), await openFileLimit()];
    if (busy !== null && busy > 0.15) problems.push(`The cores are ${formatPercent(busy)} busy with other work.`);
    if (openFiles < COMFORTABLE_OPEN_FILES)
      problems.push(`The open-file limit is ${openFiles}, which allows ${Math.max(0, openFiles - 64)} connections.`);

    const found: { name: string; version?: string; path?: string; foundIn?: string; origin?: string }[] = [];
    for (const spec of DEFAULT_RUNTIMES.map(parseRuntime)) {
      found.push({ ...(spec.kind === "path" ? null : await findRuntime(spec.kind, spec.range)), name: spec.label });
    }
    if (new Set(found.filter(({ name, origin }) => name !== "bun" && origin).map(({ origin }) => origin)).size > 1) {
      problems.push(
        "The Node binaries come from different builders, and builds of one version can differ by several percent.",
      );
    }
    for (const recipe of [OHA, HYPERFINE]) {
      const tool = await findTool(recipe, (problem) => problems.push(problem));
      found.push({
        ...tool,
        name: recipe.name,
        foundIn: tool ? (tool.path.startsWith(cacheRoot()) ? "cache" : "PATH") : undefined,
      });
    }

    const rows = found.map(({ name, version, foundIn = "", origin = "", path = "" }) => [
      name,
      version ?? "missing",
      foundIn,
      origin,
      path,
    ]);
    const text = [
      `Machine: ${machineText(machine)}\nCache: ${cacheRoot()}\nWhat is missing is installed when a run needs it, from: ${allowedSources().join(", ")}`,
      renderTable({ title: "Runtimes and tools", head: ["Name", "Version", "Found in", "Build", "Path"], rows }),
      problems.length > 0
        ? problems.map((problem) => `! ${problem}`).join("\n")
        : "Nothing is wrong with this machine.",
    ];
    await print(
      args.has("json")
        ? JSON.stringify({ machine, cache: cacheRoot(), sources: allowedSources(), found, problems }, null, 2)
        : text.join("\n\n"),
    );
    return EXIT.done;
  },
);
