import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { duration, percentage } from "./quantities.ts";

export const METHODS: string[] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
export const HEADER_NAME: RegExp = /^[\w!#$%&'*+.^`|~-]+$/;
export const HEADER_VALUE: RegExp = /^[\t\x20-\x7e]*$/;

const path = z.string().regex(/^\//, "must start with /");
const scalar = z.union([z.string(), z.number(), z.boolean()], "must be text, a number or a boolean").transform(String);
const headers = z.record(
  z.string().regex(HEADER_NAME, "is not a header name"),
  scalar.refine((value) => HEADER_VALUE.test(value), "must be printable ASCII on one line"),
);
const method = z
  .string()
  .toUpperCase()
  .refine((name) => METHODS.includes(name), `must be one of ${METHODS.join(", ")}`);

const requestSchema = z
  .strictObject({
    name: z
      .string()
      .min(1)
      .optional()
      .describe("Its name in reports and in --workloads. By default the method and path."),
    method: method.default("GET"),
    path: path.describe("The path, with any query."),
    headers: headers.default({}),
    body: z.unknown().optional().describe("Text is sent as it is; anything else is sent as JSON."),
    bodyFile: z.string().optional().describe("A file whose bytes are the body."),
    status: z.int().min(200).max(599).optional().describe("The expected status. By default any 2xx."),
    sizeTolerance: percentage(1000)
      .optional()
      .describe("How far a response that varies may differ in size. By default 10%."),
  })
  .refine((request) => request.body === undefined || request.bodyFile === undefined, {
    path: ["bodyFile"],
    message: "cannot go with body",
  });

export const configSchema = z
  .strictObject({
    $schema: z.string().optional(),
    entry: z.string().min(1).optional().describe("The file that starts the server."),
    start: z.string().min(1).optional().describe("A shell command that starts the server, such as npm start."),
    folder: z.string().default(".").describe("The app's folder, from this file. The other paths start from it."),
    env: z.record(z.string(), scalar).default({}),
    envFile: z.string().optional().describe("A file of NAME=value lines."),
    runtimeFlags: z.array(z.string()).default([]).describe("Flags for Node or Bun, on every runtime."),
    build: z.string().optional().describe("A shell command to run before measuring."),
    install: z
      .string()
      .optional()
      .describe("A shell command to run for each runtime in a copy of the folder, for native addons."),
    port: z.int().min(1).max(65_535).optional().describe("The port of an app that ignores PORT."),
    readyPath: path.optional().describe("A path that answers 2xx once the app is ready."),
    readyTimeout: duration(100, LIMITS.timeoutMs)
      .optional()
      .describe("How long the app may take to be ready, such as 30s."),
    headers: headers.default({}).describe("Headers for every request."),
    requests: z.array(requestSchema).max(LIMITS.requests).default([]),
  })
  .refine((config) => !(config.entry && config.start), { path: ["start"], message: "cannot go with entry" });

export type Config = z.output<typeof configSchema>;
export type ConfigRequest = Config["requests"][number];

export const CONFIG_KEYS: string[] = Object.keys(configSchema.shape);
export const REQUEST_KEYS: string[] = Object.keys(requestSchema.shape);

export function configJsonSchema(): object {
  return {
    ...z.toJSONSchema(configSchema, { io: "input" }),
    title: "Runtime Harness app",
    allowComments: true,
    allowTrailingCommas: true,
  };
}
