import type { Context, Handler, Hono } from "hono";
import { fastBodyLimit } from "./fast-body-limit.ts";

type Payload = { items: unknown[] };

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const decoder = new TextDecoder();

/** The count can only come from parsing the JSON to its last byte, which proves that the whole body was read. */
function counting(read: (c: Context) => Promise<Payload>): Handler {
  return async (c) => c.json({ count: (await read(c)).items.length });
}

async function readStream(c: Context): Promise<Payload> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of c.req.raw.body ?? []) chunks.push(chunk);
  return JSON.parse(Buffer.concat(chunks).toString());
}

const readers: Record<string, (c: Context) => Promise<Payload>> = {
  text: async (c) => JSON.parse(await c.req.text()),
  "array-buffer": async (c) => JSON.parse(decoder.decode(await c.req.arrayBuffer())),
  stream: readStream,
  clone: (c) => c.req.raw.clone().json(),
  "form-data": async (c) => JSON.parse(String((await c.req.formData()).get("payload"))),
};

export async function mountEcho(app: Hono, path: string): Promise<void> {
  const reader = readers[path];
  if (reader) {
    app.post("/echo", counting(reader));
  } else if (path === "validator") {
    const { validator } = await import("hono/validator");
    const hasItems = validator("json", (value, c) =>
      Array.isArray(value.items) ? (value as Payload) : c.text("items must be an array", 400),
    );
    app.post("/echo", hasItems, (c) => c.json({ count: c.req.valid("json").items.length }));
  } else if (path === "body-limit" || path === "body-limit-fast") {
    const { bodyLimit } = await import("hono/body-limit");
    const limit = bodyLimit({ maxSize: MAX_BODY_BYTES });
    const guard = path === "body-limit" ? limit : fastBodyLimit(MAX_BODY_BYTES, limit);
    app.post(
      "/echo",
      guard,
      counting((c) => c.req.json()),
    );
  } else {
    throw new Error(`Unknown READ_PATH ${path}`);
  }
}
