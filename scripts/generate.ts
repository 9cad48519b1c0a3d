// Rewrites the committed files that are made from others.
import { join } from "node:path";
import { configJsonSchema } from "../harness/plan/config-schema.ts";
import { reportOf } from "../harness/report/content/index.ts";
import { writeReports } from "../harness/report/write.ts";
import { REFERENCE, referenceRuns, withHeadlines } from "./headlines.ts";

await Bun.write(join(import.meta.dir, "../config.schema.json"), `${JSON.stringify(configJsonSchema(), null, 2)}\n`);

const runs = referenceRuns();
for (const [name, summary] of runs) writeReports(join(REFERENCE, name), summary, reportOf(summary));

const readme = Bun.file(join(import.meta.dir, "../README.md"));
await readme.write(withHeadlines(await readme.text(), runs));
