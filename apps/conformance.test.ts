import { describe, expect, test } from "bun:test";
import { connect } from "node:net";
import { installApp } from "../harness/launch/install-app.ts";
import { ask, jsonOf } from "../harness/launch/probe.ts";
import { Server } from "../harness/launch/server.ts";
import { builtInTarget } from "../harness/launch/target.ts";
import { checkServer } from "../harness/measure/expectation.ts";
import { catalog } from "../harness/plan/catalog.ts";
import { READ_PATHS } from "../harness/plan/ladder.ts";
import { makeSetup, parseRuntimeChoice } from "../harness/plan/setups.ts";
import { builtInWorkload, httpRequest, payloadOfSize, WORKLOADS } from "../harness/plan/workloads.ts";
import { provideRuntime } from "../runtimes/provide.ts";
import { DEFAULT_RUNTIMES, parseRuntime } from "../runtimes/spec.ts";

const TIMEOUT_MS = 20_000;
const workloads = WORKLOADS.map(builtInWorkload);
const quiet = () => {};

/** The pairs that cannot run, each with what it fails on. */
function exemption(app, runtime) {
  if (app === "bun-serve" && runtime !== "bun") return "Bun is not defined";
  return app === "nest-fastify" && runtime === "node@18" ? "ERR_REQUIRE_ESM" : null;
}

async function withServer(source, runtime, env, work) {
  const target = builtInTarget(
    makeSetup(source, parseRuntimeChoice(runtime)),
    await provideRuntime(parseRuntime(runtime), quiet),
    await installApp({ source, overrides: {} }, quiet),
  );
  const server = await Server.start(target, [], workloads[0].main.request, env, {
    timeoutMs: TIMEOUT_MS,
    memoryLimitBytes: 2 ** 31,
  });
  try {
    await work(server);
  } finally {
    await server.stop();
  }
}

describe.each(catalog().map(({ name }) => name))("%s", (app) => {
  test.concurrent.each(DEFAULT_RUNTIMES)("on %s", async (runtime) => {
    const conforms = withServer(app, runtime, {}, async (server) => {
      for (const workload of workloads) await checkServer(server, workload, TIMEOUT_MS);
      const get = (path) => ask(server.origin, httpRequest("GET", path, {}, null), TIMEOUT_MS);
      expect(jsonOf(await get("/users/a%20b?x=1&fields=c%2Cd"))).toEqual({ id: "a b", fields: "c,d" });
      expect((await get("/nothing")).status).toBe(404);
      const { headers } = await fetch(`${server.origin}/json`, { proxy: false });
      expect([headers.has("etag"), headers.has("x-powered-by")]).toEqual(Array(2).fill(app === "express5-defaults"));
    });
    const failure = await conforms.then(
      () => null,
      (error) => error.message,
    );
    if (exemption(app, runtime)) expect(failure).toContain(exemption(app, runtime));
    else expect(failure).toBeNull();
  });
});

/** The status of a POST whose body goes in chunks of undeclared length. */
function postChunked(origin, text) {
  return new Promise((resolve, reject) => {
    const socket = connect(Number(new URL(origin).port), "127.0.0.1");
    socket.on("error", reject).once("data", (data) => {
      resolve(Number(String(data).split(" ")[1]));
      socket.destroy();
    });
    const head =
      "POST /echo HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n";
    socket.write(`${head}${text.length.toString(16)}\r\n${text}\r\n0\r\n\r\n`);
  });
}

describe.each(["node@24", "bun"])("Hono on %s", (runtime) => {
  test.each(READ_PATHS.filter((path) => path !== "json"))("reads a whole MiB through %s", async (readPath) => {
    const workload = builtInWorkload({ ...WORKLOADS[2], bodyBytes: 2 ** 20, readPath });
    await withServer("hono", runtime, workload.env, async (server) => {
      expect(jsonOf((await checkServer(server, workload, TIMEOUT_MS)).first)).toEqual({
        count: payloadOfSize(2 ** 20).count,
      });
    });
  });

  test("the fast body limit stops an oversized body, declared or chunked", async () => {
    const [fits, oversized] = [4 * 2 ** 20, 4 * 2 ** 20 + 1].map((size) => payloadOfSize(size).text);
    await withServer("hono", runtime, { READ_PATH: "body-limit-fast" }, async ({ origin }) => {
      const declared = async (text) =>
        (await ask(origin, httpRequest("POST", "/echo", {}, Buffer.from(text)), TIMEOUT_MS)).status;
      expect([await declared(fits), await postChunked(origin, fits)]).toEqual([200, 200]);
      expect([await declared(oversized), await postChunked(origin, oversized)]).toEqual([413, 413]);
    });
  });
});
