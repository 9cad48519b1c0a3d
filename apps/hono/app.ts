import { Hono } from "hono";

export const app: Hono = new Hono();

app.get("/json", (c) => c.json({ message: "Hello, World!" }));
app.get("/users/:id", (c) => c.json({ id: c.req.param("id"), fields: c.req.query("fields") ?? null }));

// Each way of reading the body gets a process of its own, so that none shapes the compiled code of another.
const readPath = process.env.READ_PATH;
if (readPath) await (await import("./read-paths.ts")).mountEcho(app, readPath);
else app.post("/echo", async (c) => c.json({ count: (await c.req.json<{ items: unknown[] }>()).items.length }));
