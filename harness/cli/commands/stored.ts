import { resolve } from "node:path";
import { diff as diffOf } from "../../analyse/diff.ts";
import { merge } from "../../analyse/merge.ts";
import { type Summary, summarise } from "../../analyse/summary.ts";
import { EXIT, InputError } from "../../errors.ts";
import { reloadUserApp } from "../../plan/user-app.ts";
import { diffReport } from "../../report/content/diff.ts";
import { renderTerminal } from "../../report/render/terminal.ts";
import { checkFolderIsFree, isComplete, readRun } from "../../store/run-folder.ts";
import { type Command, command, operand, text } from "../arguments.ts";
import { print } from "../progress.ts";
import { newFolder, publish } from "../publish.ts";
import { publishFinished, resumeRun } from "../run.ts";
import { JSON_FLAG } from "../settings.ts";
import { SECRET_FLAGS } from "../subjects.ts";

function summaryOf(folder: string): Summary {
  return summarise(readRun(folder));
}

export const resume: Command = command(
  { name: "resume", description: "Go on with a run that was cut short" },
  { dir: operand("The run's folder"), ...SECRET_FLAGS, ...JSON_FLAG },
  ["resume results/nightly", "resume results/nightly --header 'Authorization: Bearer …'"],
  async (args) => {
    const [given, extra] = args.operands;
    if (!given || extra) throw new InputError("resume needs one run's folder.");
    const folder = resolve(given);
    const run = readRun(folder);
    if (isComplete(run)) return publishFinished(run, folder, args.has("json"));
    const secrets = { request: args.every("request"), header: args.every("header"), env: args.every("env") };
    return resumeRun(
      folder,
      run,
      run.plan.userApp && (await reloadUserApp(run.plan.userApp, secrets)),
      args.has("json"),
    );
  },
);

export const report: Command = command(
  { name: "report", description: "Rebuild a run's reports from its raw samples, or merge shards" },
  {
    dirs: operand("One run's folder, or those of several shards"),
    out: text("DIR", "Where to write (default: the run's folder; for shards, a new one)"),
    ...JSON_FLAG,
  },
  ["report results/nightly", "report shards/* --out results/merged"],
  async (args) => {
    const [first, ...others] = new Set(args.operands.map((folder) => resolve(folder)));
    if (!first) throw new InputError("report needs a run's folder.");
    const summary = others.length > 0 ? merge([first, ...others].map(summaryOf)) : summaryOf(first);
    const folder = resolve(args.one("out") ?? (others.length > 0 ? newFolder("merged") : first));
    if (folder !== first || others.length > 0) checkFolderIsFree(folder);
    await publish(summary, folder, args.has("json"));
    return EXIT.done;
  },
);

export const diff: Command = command(
  { name: "diff", description: "Show what changed between two runs" },
  { dirs: operand("OLD NEW"), ...JSON_FLAG },
  ["diff results/march results/april"],
  async (args) => {
    const [before, after, extra] = args.operands;
    if (!before || !after || extra) throw new InputError("diff needs two runs' folders, the old and the new.");
    const changes = diffOf(summaryOf(before), summaryOf(after));
    await print(
      args.has("json") ? JSON.stringify(changes, null, 2) : renderTerminal(diffReport(changes), process.stdout.columns),
    );
    return EXIT.done;
  },
);
