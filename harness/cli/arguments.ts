import { parseArgs } from "node:util";
import type { ArgDef, CommandDef } from "citty";
import type { z } from "zod";
import { InputError, unknownChoice } from "../errors.ts";
import { HIDDEN } from "../plan/secrets.ts";

export type Flags = Record<string, ArgDef>;

export function text(valueHint: string, description: string): ArgDef {
  return { type: "string", valueHint, description };
}

export function toggle(description: string): ArgDef {
  return { type: "boolean", description };
}

export function operand(description: string): ArgDef {
  return { type: "positional", required: false, description };
}

/** A command's arguments, read strictly: citty itself lets a misspelt flag pass, and keeps one of a repeated flag. */
export class Arguments {
  readonly operands: string[] = [];
  private readonly given: [name: string, value: string | undefined][] = [];

  constructor(flags: Flags, rawArgs: string[]) {
    const named = Object.entries(flags).filter(([, { type }]) => type !== "positional");
    const options = Object.fromEntries(
      named.map(([name, { type }]) => [name, { type: type === "boolean" ? type : "string" } as const]),
    );
    for (const token of parseArgs({ args: rawArgs, options, strict: false, tokens: true }).tokens) {
      if (token.kind === "positional") this.operands.push(token.value);
      if (token.kind !== "option") continue;
      const { name, rawName, value, inlineValue } = token;
      if (!Object.hasOwn(options, name))
        throw unknownChoice("flag", rawName, [...named.map(([known]) => `--${known}`), "--help"]);
      const isToggle = options[name]?.type === "boolean";
      if (isToggle && value !== undefined) throw new InputError(`--${name} takes no value.`);
      if (!isToggle && (!value || (!inlineValue && value.startsWith("--"))))
        throw new InputError(`--${name} needs a value.`);
      this.given.push([name, value]);
    }
    const [stray] = named.length === Object.keys(flags).length ? this.operands : [];
    if (stray !== undefined)
      throw new InputError(`Unexpected argument "${stray}". Separate the items of a list with commas.`);
  }

  has(name: string): boolean {
    return this.given.some(([given]) => given === name);
  }

  every(name: string): string[] {
    return this.given.flatMap(([given, value]) => (given === name && value !== undefined ? [value] : []));
  }

  one(name: string): string | undefined {
    const values = this.every(name);
    if (new Set(values).size > 1) throw new InputError(`--${name} is given twice, with different values.`);
    return values[0];
  }

  list(name: string): string[] | undefined {
    if (!this.has(name)) return undefined;
    const items = this.every(name)
      .flatMap((value) => value.split(",").map((item) => item.trim()))
      .filter(Boolean);
    if (items.length === 0) throw new InputError(`--${name} needs at least one item.`);
    return items;
  }

  value<T>(name: string, schema: z.ZodType<T, string>): T | undefined {
    const given = this.one(name);
    return given === undefined ? undefined : parseFlag(name, schema, given);
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    const given = this.one(name);
    const found = choices.find((choice) => choice === given?.toLowerCase());
    if (given !== undefined && !found) throw unknownChoice(name, given, choices);
    return found;
  }

  /** The arguments that would repeat the run, with the values of headers and variables hidden. */
  repeatable(): string[] {
    const hide = (name: string, value: string): string => {
      if (name === "env") return value.replace(/=.*/s, `=${HIDDEN}`);
      return name === "header" ? value.replace(/:.*/s, `: ${HIDDEN}`) : value;
    };
    const kept = this.given.filter(([name]) => name !== "out" && name !== "json");
    return [
      ...this.operands,
      ...kept.flatMap(([name, value]) => (value === undefined ? [`--${name}`] : [`--${name}`, hide(name, value)])),
    ];
  }
}

export function parseFlag<T>(name: string, schema: z.ZodType<T, string>, given: string): T {
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw new InputError(`--${name} ${parsed.error.issues[0]?.message}.`);
  return parsed.data;
}

export interface Command extends CommandDef<Flags> {
  meta: { name: string; description: string };
  examples: string[];
}

/** A citty command whose `run` gives the exit status. */
export function command(
  meta: Command["meta"],
  flags: Flags,
  examples: string[],
  run: (args: Arguments) => Promise<number>,
): Command {
  return { meta, args: flags, examples, run: ({ rawArgs }) => run(new Arguments(flags, rawArgs)) };
}
