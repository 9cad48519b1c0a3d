import { expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { runCommand } from "../harness/tools/command.ts";
import { testTool } from "./setup.ts";
import { BRIEF, folder, harness, ROOT, SERVER } from "./support.ts";

async function freshClone() {
  const clone = folder();
  const files = (
    await runCommand(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT })
  )
    .split("\0")
    .filter(Boolean);
  for (const file of files) cpSync(join(ROOT, file), join(clone, file));
  return clone;
}

function snapshot(root) {
  return readdirSync(root, { recursive: true })
    .sort()
    .map((file) => `${file} ${statSync(join(root, file)).mtimeMs}`);
}

const SOURCES = {
  async "bun pm pack"(clone) {
    await runCommand([process.execPath, "pm", "pack", "--filename", "packed.tgz"], { cwd: clone });
    return join(clone, "packed.tgz");
  },
  async "a git URL"(clone) {
    const git = (...args) =>
      runCommand(["git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: clone });
    await git("init");
    await git("add", ".");
    await git("commit", "-m", "Test");
    return `git+file://${clone}`;
  },
};

test("a fresh clone installs its own packages and runs", async () => {
  const { stdout, stderr } = await harness(["all", "--quick", "--dry-run"], {
    cwd: await freshClone(),
    program: [process.execPath, "harness"],
  });
  expect(stderr).toContain("Installing the harness's own packages");
  expect(stdout).toContain("express5:node@22");
});

test.each(Object.keys(SOURCES))(
  "installed from %s, it runs in the user's folder and writes nothing into its own",
  async (source) => {
    const home = folder({ "package.json": "{}" });
    await runCommand([process.execPath, "add", await SOURCES[source](await freshClone())], { cwd: home });
    const own = realpathSync(join(home, "node_modules/runtime-harness"));
    const before = snapshot(own);
    expect(before.join()).toContain("apps/hono/packages.lock");

    const cwd = folder({
      "server.cjs": readFileSync(SERVER),
      ".nvmrc": "22\n",
      ".env": "MODE=exits\n",
      "bunfig.toml": 'preload = ["./gone.ts"]\n',
    });
    const bin = folder({ bun: `#!/bin/sh\nexec '${process.execPath}' "$@"\n` });
    const options = {
      cwd,
      program: [join(home, "node_modules/.bin/runtime-harness")],
      env: { PATH: `${bin}:${process.env.PATH}` },
    };
    const quick = await harness(["all", "--quick", "--runtimes", "bun", ...BRIEF], options);
    expect(quick).toMatchObject({ status: 0, stdout: expect.stringContaining("post: requests a second") });
    expect(await harness(["upgrade", "24", "--entry", "server.cjs", ...BRIEF], options)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("The app works on Node 24"),
    });
    expect(readdirSync(join(cwd, "results")).length).toBe(2);
    expect(snapshot(own)).toEqual(before);
  },
);

test("the workflows pass actionlint, the one in the docs too", async () => {
  const fromDocs = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/your-app.md"), "utf8"))[1];
  const workflows = join(ROOT, ".github/workflows");
  const files = [
    ...readdirSync(workflows).map((name) => join(workflows, name)),
    join(folder({ "gate.yml": fromDocs }), "gate.yml"),
  ];
  const { exitCode, stdout } = Bun.spawnSync([await testTool("actionlint"), ...files], { cwd: dirname(files.at(-1)) });
  expect([exitCode, stdout.toString()]).toEqual([0, ""]);
});
