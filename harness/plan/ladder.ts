import { basename } from "node:path";
import { MAX_GROUP, pairUp } from "./groups.ts";
import { type Layout, must, type Pair, type PlannedWorkload, type Setup, type Slot } from "./plan.ts";
import {
  appTable,
  distinct,
  makeSetup,
  type PackageChoice,
  parseApp,
  type RuntimeChoice,
  withPackages,
} from "./setups.ts";
import { chooseWorkloads, POST_BYTES, payloadOfFile, WORKLOADS } from "./workloads.ts";

export const READ_PATHS: string[] = [
  "json",
  "text",
  "array-buffer",
  "validator",
  "body-limit",
  "body-limit-fast",
  "stream",
  "clone",
  "form-data",
];
export const BODY_SIZES: number[] = [POST_BYTES, 16 * 1024, 128 * 1024, 1024 * 1024];

/** By default Bun gets only the paths that cost most on Node. */
const TELLING_ON_BUN = ["body-limit", "stream"];
const RUNGS_ON_NODE = ["node-http", "fetch-adapter", "hono", "hono-adapter-v1", "fastify"];
const RUNGS_ON_BUN = ["hono-adapter", "hono", "bun-serve"];

export interface Ladder {
  nodes: RuntimeChoice[];
  buns: RuntimeChoice[];
  sizes: number[];
  bodyFile?: string;
  /** Without these, a telling selection at the first size. */
  paths?: string[];
  packages: PackageChoice[];
}

function sizeName(size: number): string {
  if (size % 1024 ** 2 === 0) return `${size / 1024 ** 2}m`;
  return size % 1024 === 0 ? `${size / 1024}k` : String(size);
}

function bodies({ sizes, bodyFile }: Ladder): PlannedWorkload[] {
  const sized = sizes.map(
    (bodyBytes): PlannedWorkload => ({
      name: bodyBytes === POST_BYTES ? "post" : `post-${sizeName(bodyBytes)}`,
      kind: "post",
      description: `POST /echo, ${bodyBytes} bytes of JSON`,
      bodyBytes,
    }),
  );
  if (!bodyFile) return sized;
  const bodyBytes = Buffer.byteLength(payloadOfFile(bodyFile).text);
  return [
    ...sized,
    { name: "post-file", kind: "post", description: `POST /echo, ${basename(bodyFile)}`, bodyBytes, bodyFile },
  ];
}

function through(readPath: string, body: PlannedWorkload): PlannedWorkload {
  return {
    ...body,
    name: `${body.name}-${readPath}`,
    description: `${body.description}, read by ${readPath}`,
    readPath,
  };
}

function chunks<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/**
 * Every heat has the anchor in it: Hono on the first Node with the first body. Through it, costs taken at different
 * moments come onto one scale, so that sizes can be fitted to a line and GET subtracted from POST.
 */
export function ladderLayout(ladder: Ladder): Layout {
  const onEach = (runtimes: RuntimeChoice[], apps: string[]): Setup[] =>
    runtimes.flatMap((runtime) => apps.map((app) => makeSetup(app, runtime)));
  const setups = [...onEach(ladder.nodes, RUNGS_ON_NODE), ...onEach(ladder.buns, RUNGS_ON_BUN)];
  const honos = setups.filter((setup) => setup.app === "hono");
  const anchor = must(honos[0], "Node");
  const posts = bodies(ladder);
  const first = must(posts[0], "body");
  const rungWorkloads = [...posts, ...chooseWorkloads(["json"], WORKLOADS)];
  // Large bodies leave a process with another heap and other compiled code, so the control comes before them.
  const heats = [first.name, "json", ...posts.slice(1).map((workload) => workload.name)];

  const groups = chunks(setups, MAX_GROUP - 1).map((members): Slot[] => [
    {
      setup: anchor.id,
      heats: heats.map((name) => (name === first.name && members.includes(anchor) ? null : first.name)),
    },
    ...members.map((setup) => ({ setup: setup.id, heats })),
  ]);
  const pairs: Pair[] = pairUp("rung", anchor, setups, rungWorkloads);
  for (const hono of honos.slice(1, ladder.nodes.length)) {
    const beside = setups.filter((setup) => setup.runtime === hono.runtime);
    pairs.push(...pairUp("rung", hono, beside, rungWorkloads));
  }

  const pathBodies = ladder.paths ? posts : [first];
  const pathWorkloads: PlannedWorkload[] = [];
  const pathSlots: Slot[] = [];
  for (const [index, hono] of honos.entries()) {
    const paths = ladder.paths ?? (index < ladder.nodes.length ? READ_PATHS : TELLING_ON_BUN);
    for (const path of paths.filter((name) => name !== "json")) {
      const variants = pathBodies.map((body) => ({ body, variant: through(path, body) }));
      pathWorkloads.push(...variants.map(({ variant }) => variant));
      pathSlots.push({ setup: hono.id, heats: variants.map(({ variant }) => variant.name) });
      for (const { body, variant } of variants) {
        pairs.push({
          kind: "read-path",
          baseline: { setup: hono.id, workload: body.name },
          candidate: { setup: hono.id, workload: variant.name },
        });
      }
    }
  }
  for (const slots of chunks(pathSlots, MAX_GROUP - 1)) {
    groups.push([{ setup: anchor.id, heats: pathBodies.map(() => first.name) }, ...slots]);
  }

  const apps = withPackages(
    distinct(setups, (setup) => setup.app).map((setup) => parseApp(setup.app)),
    ladder.packages,
  ).flat();
  const workloads = [...rungWorkloads, ...distinct(pathWorkloads, (workload) => workload.name)];
  return { apps: appTable(apps), setups, workloads, groups, pairs };
}
