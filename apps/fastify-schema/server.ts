import type { RouteShorthandOptions } from "fastify";
import { serve } from "../fastify/routes.ts";

function responding(properties: Record<string, object>): RouteShorthandOptions {
  return { schema: { response: { 200: { type: "object", properties } } } };
}

await serve({
  json: responding({ message: { type: "string" } }),
  user: responding({ id: { type: "string" }, fields: { type: ["string", "null"] } }),
  echo: responding({ count: { type: "integer" } }),
});
