import { InputError, messageOf, unknownChoice } from "../errors.ts";
import type { HttpRequest } from "../tools/generator.ts";
import { readUserText } from "./files.ts";
import { LIMITS } from "./limits.ts";
import type { PlannedWorkload } from "./plan.ts";

/** A request and what must come back. Without a status, any 2xx will do. */
export interface Exchange {
  request: HttpRequest;
  status?: number;
  json?: unknown;
}

export interface Workload {
  name: string;
  main: Exchange;
  /** Other ids and bodies, which a canned answer would get wrong. */
  checks: Exchange[];
  env: Record<string, string>;
  /** The share by which a response that varies may differ in size. */
  sizeTolerance: number;
}

export const POST_BYTES = 907;
export const MIN_BODY_BYTES = 200;
export const DEFAULT_SIZE_TOLERANCE = 0.1;

export const WORKLOADS: PlannedWorkload[] = [
  { name: "json", kind: "json", description: "GET /json", bodyBytes: 0 },
  { name: "params", kind: "params", description: "GET /users/42?fields=name", bodyBytes: 0 },
  { name: "post", kind: "post", description: `POST /echo, ${POST_BYTES} bytes of JSON`, bodyBytes: POST_BYTES },
];

export function chooseWorkloads(names: string[] | undefined, choices: PlannedWorkload[]): PlannedWorkload[] {
  const choose = (name: string): PlannedWorkload => {
    const found =
      choices.find((choice) => choice.name === name) ?? choices.find((choice) => choice.name === name.toLowerCase());
    if (!found)
      throw unknownChoice(
        "workload",
        name,
        choices.map((choice) => choice.name),
      );
    return found;
  };
  return names ? [...new Set(names.map(choose))] : choices;
}

/** Fixed, so that the probe and the generator send the same request and get the same answer. */
export function httpRequest(
  method: string,
  path: string,
  headers: Record<string, string>,
  body: HttpRequest["body"],
): HttpRequest {
  const defaults = { accept: "*/*", "accept-encoding": "identity", "user-agent": "runtime-harness" };
  return {
    method,
    path,
    headers: { ...defaults, ...(body ? { "content-type": "application/json" } : {}), ...headers },
    body,
  };
}

interface Payload {
  text: string;
  count: number;
}

/** JSON of exactly `size` bytes: as many items as fit, and a note that takes up the rest. */
export function payloadOfSize(size: number): Payload {
  const items: object[] = [];
  let room = size - JSON.stringify({ note: "", items }).length;
  for (let id = 1; ; id++) {
    const item = { id, name: `item-${id}`, price: 9.5 + (id % 90), inStock: id % 3 > 0, tags: ["red", "large"] };
    const needs = JSON.stringify(item).length + (id > 1 ? 1 : 0);
    if (needs > room) return { text: JSON.stringify({ note: "x".repeat(room), items }), count: items.length };
    items.push(item);
    room -= needs;
  }
}

/** The user's JSON as the one item, so that every app can answer for it and must parse all of it. */
export function payloadOfFile(path: string): Payload {
  const text = readUserText(path, "body file", LIMITS.bodyBytes);
  try {
    JSON.parse(text);
  } catch (error) {
    throw new InputError(`The body file ${path} is not JSON: ${messageOf(error)}`);
  }
  return { text: `{"items":[${text}]}`, count: 1 };
}

const BOUNDARY = "runtime-harness-boundary";

function post({ text, count }: Payload, readPath: string | undefined): Exchange {
  const isForm = readPath === "form-data";
  const body = isForm
    ? `--${BOUNDARY}\r\nContent-Disposition: form-data; name="payload"\r\n\r\n${text}\r\n--${BOUNDARY}--\r\n`
    : text;
  const headers = { "content-type": isForm ? `multipart/form-data; boundary=${BOUNDARY}` : "application/json" };
  return { request: httpRequest("POST", "/echo", headers, Buffer.from(body)), status: 200, json: { count } };
}

function get(path: string, json: unknown): Exchange {
  return { request: httpRequest("GET", path, {}, null), status: 200, json };
}

function exchanges({ kind, bodyBytes, bodyFile, readPath }: PlannedWorkload): [Exchange, ...Exchange[]] {
  const other = 100 + Math.floor(Math.random() * 900);
  if (kind === "json") return [get("/json", { message: "Hello, World!" })];
  if (kind === "params") {
    return [
      get("/users/42?fields=name", { id: "42", fields: "name" }),
      get(`/users/${other}?fields=email`, { id: String(other), fields: "email" }),
      get("/users/7", { id: "7", fields: null }),
    ];
  }
  const main = bodyFile ? payloadOfFile(bodyFile) : payloadOfSize(bodyBytes);
  return [
    post(main, readPath),
    post(payloadOfSize(1000 + other), readPath),
    post({ text: '{"items":[]}', count: 0 }, readPath),
  ];
}

export function builtInWorkload(planned: PlannedWorkload): Workload {
  const [main, ...checks] = exchanges(planned);
  const env: Workload["env"] = planned.readPath ? { READ_PATH: planned.readPath } : {};
  return { name: planned.name, main, checks, env, sizeTolerance: 0 };
}
