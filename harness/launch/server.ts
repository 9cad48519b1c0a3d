import type { Subprocess } from "bun";
import { Failure, messageOf } from "../errors.ts";
import type { Settings } from "../plan/plan.ts";
import { type Env, endGroup, spawnOwned } from "../platform/children.ts";
import { platform } from "../platform/index.ts";
import type { Memory } from "../platform/platform.ts";
import type { RunRecord } from "../store/records.ts";
import { describeExit } from "../tools/command.ts";
import type { HttpRequest } from "../tools/generator.ts";
import { runtimeWarnings, withOutput } from "./diagnose.ts";
import { Guard } from "./guard.ts";
import { Output } from "./output.ts";
import { freePort, listeningAt } from "./ports.ts";
import { untilAnswering } from "./readiness.ts";
import type { Target } from "./target.ts";
import { ProcessTree, TREE_VARIABLE } from "./tree.ts";

export type Bounds = Pick<Settings, "timeoutMs" | "memoryLimitBytes">;

const RESCAN_MS = 250;
const NOISY_BYTES = 1024 * 1024;

/** A port that refuses connections, the marker of the new process tree, and the environment that carries both. */
export async function launchSite(target: Target, extra: Env): Promise<{ port: number; marker: string; env: Env }> {
  const port = target.fixedPort ?? (await freePort());
  if (await listeningAt(port)) throw new Failure("shared-port", `Port ${port} is already in use by another process.`);
  const marker = crypto.randomUUID();
  return { port, marker, env: { ...target.env, ...extra, PORT: String(port), [TREE_VARIABLE]: marker } };
}

/** The load must reach our processes only, and those must be the chosen runtime. */
export function checkListeners(target: Target, port: number, tree: ProcessTree): void {
  tree.refresh();
  const listeners = platform.listeners(port, tree.pids);
  if (listeners?.foreign) {
    throw new Failure(
      "shared-port",
      `Another process also listens on port ${port} (reusePort), and would take part of the load.`,
    );
  }
  const binaries = (listeners?.owners ?? []).flatMap((pid) => platform.executable(pid) ?? []);
  if (binaries.length > 0 && !binaries.includes(target.runtime.path)) {
    throw new Failure("wrong-runtime", `The start command ran ${binaries[0]}, not the chosen ${target.runtime.path}.`);
  }
}

export class Server {
  origin = "";
  private readonly tree: ProcessTree;
  private readonly guard: Guard;

  private constructor(
    readonly target: Target,
    private readonly port: number,
    private readonly child: Subprocess,
    private readonly output: Output,
    marker: string,
    bounds: Bounds,
  ) {
    this.tree = new ProcessTree(child.pid, marker);
    this.guard = new Guard(this.tree, output, bounds.memoryLimitBytes);
  }

  /** Starts a fresh process and waits until it answers `first`. */
  static async start(
    target: Target,
    cpus: number[],
    first: HttpRequest,
    extraEnv: Env,
    bounds: Bounds,
  ): Promise<Server> {
    const { port, marker, env } = await launchSite(target, extraEnv);
    const output = new Output();
    let child: Subprocess;
    try {
      child = spawnOwned(target.argv, { cpus, cwd: target.cwd, env, output: output.fd });
    } catch (error) {
      output.close();
      throw new Failure("exited", `The server could not be started: ${messageOf(error)}`);
    }
    const server = new Server(target, port, child, output, marker, bounds);
    try {
      const assertAlive = (): void => {
        // A child that leaves the group must be known before the harness can be killed.
        server.tree.refresh();
        server.assertAlive();
      };
      server.origin = (
        await untilAnswering({ target, port, first, timeoutMs: bounds.timeoutMs, pollMs: 40, assertAlive })
      ).origin;
      server.checkListeners();
      return server;
    } catch (error) {
      const explained = error instanceof Failure ? await server.explain(error) : error;
      await server.stop();
      throw explained;
    }
  }

  private get hasExited(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  assertAlive(): void {
    if (this.guard.fault) throw this.guard.fault;
    if (this.hasExited)
      throw new Failure("exited", `The server ${describeExit(this.child.exitCode, this.child.signalCode)}.`);
  }

  checkListeners(): void {
    checkListeners(this.target, this.port, this.tree);
  }

  /** Trades a symptom, such as refused connections, for its cause, and adds the end of the output. */
  async explain(symptom: Failure): Promise<Failure> {
    if (symptom.code === "tool") return symptom;
    await Promise.race([this.child.exited, Bun.sleep(100)]);
    let cause = symptom;
    try {
      this.assertAlive();
    } catch (error) {
      cause = new Failure((error as Failure).code, messageOf(error));
      this.tree.refresh();
      if (!this.guard.fault && this.tree.alive().length > 0)
        cause.message += " It left a child running, which may hold the port; a server must stay in the foreground.";
    }
    return withOutput(cause, this.output.text(), this.target.redact);
  }

  pause(): void {
    this.tree.signal("SIGSTOP");
    this.guard.pause();
  }

  resume(): void {
    this.tree.signal("SIGCONT");
    this.guard.resume();
  }

  /** Also looks for new children, at most every `RESCAN_MS`, since one that is missed would run unpaused and uncounted. */
  cpuMs(): number {
    this.tree.refresh(RESCAN_MS);
    return platform.cpuMs(this.tree.pids);
  }

  memory(): Memory {
    return this.tree.memory();
  }

  resetPeakMemory(): void {
    this.tree.resetPeakMemory();
  }

  /** Ends the whole tree, and returns what was worth noting about it. */
  async stop(): Promise<RunRecord[]> {
    this.guard.release();
    const stubborn = await this.tree.end();
    endGroup(this.child.pid);
    const setup = this.target.setup.id;
    const records = runtimeWarnings(this.output.text(), this.target.redact).map(
      (text): RunRecord => ({ type: "runtime-warning", setup, text }),
    );
    const note = (code: string, message: string): number => records.push({ type: "notice", setup, code, message });
    if (stubborn.includes(this.child.pid))
      note("ignores-sigterm", "The server was still running a second after SIGTERM, and was killed.");
    else if (stubborn.length > 0)
      note("left-child", "The server left a child process behind, which could hold its port, and which was killed.");
    if (this.output.trim() > NOISY_BYTES)
      note(
        "heavy-output",
        "The server writes much output under load. Writing it to a file is part of the cost measured.",
      );
    this.output.close();
    return records;
  }
}
