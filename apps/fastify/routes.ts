import Fastify, { type RouteShorthandOptions } from "fastify";

export async function serve(options: Record<"json" | "user" | "echo", RouteShorthandOptions>): Promise<void> {
  const app = Fastify();
  app.get("/json", options.json, () => ({ message: "Hello, World!" }));
  app.get<{ Params: { id: string }; Querystring: { fields?: string } }>("/users/:id", options.user, (request) => ({
    id: request.params.id,
    fields: request.query.fields ?? null,
  }));
  app.post<{ Body: { items: unknown[] } }>("/echo", options.echo, (request) => ({ count: request.body.items.length }));
  await app.listen({ port: Number(process.env.PORT), host: "127.0.0.1" });
}
