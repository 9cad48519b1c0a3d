import { Elysia } from "elysia";

const adapter = process.versions.bun ? undefined : (await import("@elysiajs/node")).node();

new Elysia({ adapter, nativeStaticResponse: false })
  .get("/json", () => ({ message: "Hello, World!" }))
  .get("/users/:id", ({ params, query }) => ({ id: params.id, fields: query.fields ?? null }))
  .post("/echo", ({ body }) => ({ count: (body as { items: unknown[] }).items.length }))
  .listen({ port: Number(process.env.PORT), hostname: "127.0.0.1", reusePort: false });
