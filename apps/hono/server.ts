import { app } from "./app.ts";

const options = { fetch: app.fetch, port: Number(process.env.PORT), hostname: "127.0.0.1" };

if (process.versions.bun) Bun.serve({ ...options, reusePort: false });
else (await import("@hono/node-server")).serve(options);
