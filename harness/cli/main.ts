import { stripVTControlCharacters } from "node:util";
import { defineCommand, renderUsage, runCommand } from "citty";
import manifest from "../../package.json";
import { EXIT, InputError, SetupError, unknownChoice } from "../errors.ts";
import { killChildren, removeScratch } from "../platform/children.ts";
import type { Command } from "./arguments.ts";
import { adapter } from "./commands/adapter.ts";
import { calibrate, compare } from "./commands/compare.ts";
import { doctor, list } from "./commands/inspect.ts";
import { all, startup } from "./commands/matrix.ts";
import { diff, report, resume } from "./commands/stored.ts";
import { upgrade } from "./commands/upgrade.ts";
import { isInterrupted, listenForInterruption } from "./interruption.ts";
import { print, say } from "./progress.ts";

export const COMMANDS: Command[] = [
  all,
  compare,
  upgrade,
  adapter,
  startup,
  calibrate,
  resume,
  report,
  diff,
  doctor,
  list,
];

const program = defineCommand({
  meta: { name: manifest.name, version: manifest.version, description: manifest.description },
  subCommands: Object.fromEntries(COMMANDS.map((command) => [command.meta.name, command])),
});

async function showHelp(command: Command | undefined): Promise<number> {
  const usage = await (command ? renderUsage(command, program) : renderUsage(program));
  const examples = command?.examples ?? COMMANDS.slice(0, 4).flatMap((one) => one.examples.slice(0, 1));
  const text = `${usage.trimEnd()}\n\nEXAMPLES (in a checkout, write \`bun harness\`)\n\n${examples.map((example) => `  ${manifest.name} ${example}`).join("\n")}`;
  await print(process.stdout.isTTY ? text : stripVTControlCharacters(text).replace(/ +$/gm, ""));
  return EXIT.done;
}

async function dispatch([name = "help", ...rest]: string[]): Promise<number> {
  if (name === "--version" || name === "-v") return print(manifest.version).then(() => EXIT.done);
  const find = (wanted: string | undefined): Command | undefined =>
    COMMANDS.find((command) => command.meta.name === wanted);
  if (["help", "--help", "-h"].includes(name)) return showHelp(find(rest[0]));
  const command = find(name);
  if (!command)
    throw unknownChoice(
      "command",
      name,
      COMMANDS.map((known) => known.meta.name),
    );
  if (rest.includes("--help") || rest.includes("-h")) return showHelp(command);
  return (await runCommand(command, { rawArgs: rest })).result as number;
}

/** Runs a command line and returns its exit status. */
export async function main(argv: string[]): Promise<number> {
  listenForInterruption();
  try {
    return await dispatch(argv);
  } catch (error) {
    if (isInterrupted()) return EXIT.interrupted;
    const isExpected = error instanceof InputError || error instanceof SetupError;
    say(isExpected ? `Error: ${error.message}` : `Unexpected error: ${error instanceof Error ? error.stack : error}`);
    return error instanceof InputError ? EXIT.badInput : EXIT.failed;
  } finally {
    killChildren();
    removeScratch();
  }
}
