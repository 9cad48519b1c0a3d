import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { z } from "zod";
import { InputError, messageOf } from "../errors.ts";
import { CONFIG_KEYS, type Config, configSchema, REQUEST_KEYS } from "./config-schema.ts";
import { readUserText } from "./files.ts";

type KeyPath = (string | number)[];

export interface LoadedConfig {
  config: Config;
  /** `file:line` of a key. */
  locate(path: KeyPath): string;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

function repeatedKey(node: Node): Node | undefined {
  const children = node.children ?? [];
  const keys = node.type === "object" ? children.map((property) => property.children?.[0]) : [];
  const seen = new Set<unknown>();
  return keys.find((key) => seen.size === seen.add(key?.value).size) ?? children.map(repeatedKey).find(Boolean);
}

export function parseJsonc(file: string, text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error || !tree) {
    const problem = error
      ? printParseErrorCode(error.error)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase()
      : "it is empty";
    throw new InputError(`${file}:${lineAt(text, error?.offset ?? 0)}: not valid JSON: ${problem}.`);
  }
  const repeated = repeatedKey(tree);
  if (repeated)
    throw new InputError(`${file}:${lineAt(text, repeated.offset)}: the key "${repeated.value}" is there twice.`);
  return tree;
}

function describe(issue: z.core.$ZodIssue, locate: LoadedConfig["locate"]): string[] {
  const path = issue.path as KeyPath;
  if (issue.code !== "unrecognized_keys")
    return [`${locate(path)}: ${path.join(".") || "the config"}: ${issue.message}.`];
  const choices = (path.length > 0 ? REQUEST_KEYS : CONFIG_KEYS).join(", ");
  return issue.keys.map((key) => `${locate([...path, key])}: unknown key "${key}". Choose from: ${choices}.`);
}

async function importConfig(file: string): Promise<unknown> {
  const module = await import(file).catch((error) => {
    const line = error?.position?.line ?? error?.errors?.[0]?.position?.line;
    throw new InputError(`${file}${line ? `:${line}` : ""}: ${messageOf(error?.errors?.[0] ?? error)}`);
  });
  if (module.default === undefined) throw new InputError(`${file} has no default export.`);
  return module.default;
}

/** Reads JSONC, or the default export of a TypeScript or JavaScript module. */
export async function loadConfig(file: string): Promise<LoadedConfig> {
  const text = readUserText(file, "config file");
  const tree = /\.[cm]?[jt]s$/i.test(file) ? null : parseJsonc(file, text);
  const offsetOf = (path: KeyPath): number => {
    if (!tree) return text.search(new RegExp(`\\b${RegExp.escape(String(path.at(-1)))}["']?\\s*:`));
    return findNodeAtLocation(tree, path)?.offset ?? offsetOf(path.slice(0, -1));
  };
  const locate = (path: KeyPath): string => (offsetOf(path) < 0 ? file : `${file}:${lineAt(text, offsetOf(path))}`);
  const parsed = configSchema.safeParse(tree ? getNodeValue(tree) : await importConfig(file));
  if (!parsed.success) throw new InputError(parsed.error.issues.flatMap((issue) => describe(issue, locate)).join("\n"));
  return { config: parsed.data, locate };
}
