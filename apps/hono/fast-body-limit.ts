import type { MiddlewareHandler } from "hono";

/**
 * Skips Hono's `bodyLimit` for a body whose declared length is within the limit, since the HTTP parser never delivers
 * more than was declared. Such a request keeps the Node adapter's fast path, which `bodyLimit` loses by touching
 * `raw.body`. Chunked and oversized bodies still go through `limit`.
 */
export function fastBodyLimit(maxSize: number, limit: MiddlewareHandler): MiddlewareHandler {
  return (c, next) => {
    const declared = c.req.header("transfer-encoding") ? undefined : c.req.header("content-length");
    return declared && Number(declared) <= maxSize ? next() : limit(c, next);
  };
}
