import { serve } from "@hono/node-server";

async function echo(request: Request): Promise<Response> {
  return Response.json({ count: (await request.json()).items.length });
}

function handle(request: Request): Response | Promise<Response> {
  const { method, url } = request;
  const target = url.slice(url.indexOf("/", "http://".length));
  if (method === "GET" && target === "/json") return Response.json({ message: "Hello, World!" });
  if (method === "POST" && target === "/echo") return echo(request);
  if (method === "GET" && target.startsWith("/users/")) {
    const [id = "", query] = target.slice("/users/".length).split("?");
    return Response.json({ id: decodeURIComponent(id), fields: new URLSearchParams(query).get("fields") });
  }
  return Response.json({ error: "Not Found" }, { status: 404 });
}

serve({ fetch: handle, port: Number(process.env.PORT), hostname: "127.0.0.1" });
