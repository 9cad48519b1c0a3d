import { expect, test } from "bun:test";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { fastBodyLimit } from "./fast-body-limit.ts";

test("leaves raw.body untouched for a declared length within the limit, as bodyLimit does not", async () => {
  const touches = async (middleware) => {
    const request = new Request("http://localhost/", {
      method: "POST",
      body: "{}",
      headers: { "content-length": "2" },
    });
    let touched = false;
    Object.defineProperty(request, "body", {
      get() {
        touched = true;
        return null;
      },
    });
    await new Hono().post("/", middleware, (c) => c.text("ok")).fetch(request);
    return touched;
  };
  const limit = bodyLimit({ maxSize: 10 });
  expect([await touches(limit), await touches(fastBodyLimit(10, limit))]).toEqual([true, false]);
});
