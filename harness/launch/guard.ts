import bytes from "bytes";
import { Failure } from "../errors.ts";
import { LIMITS } from "../plan/limits.ts";
import type { Output } from "./output.ts";
import type { ProcessTree } from "./tree.ts";

const TICK_MS = 250;
const TICKS_PER_MEMORY_READING = 4;

const guards = new Set<Guard>();
let timer: Timer | undefined;

/** Kills a server that floods its output or outgrows its memory limit. One timer serves all, to wake the harness less. */
export class Guard {
  /** Why the server was killed. */
  fault: Failure | null = null;
  private ticks = 0;
  private isPaused = false;
  /** Since the last tick. A paused server neither writes nor grows. */
  private hasRun = true;

  constructor(
    private readonly tree: ProcessTree,
    private readonly output: Output,
    private readonly memoryLimitBytes: number,
  ) {
    if (guards.add(this).size > 1) return;
    timer = setInterval(() => {
      for (const guard of guards) guard.tick();
    }, TICK_MS);
  }

  private tick(): void {
    if (!this.hasRun) return;
    this.hasRun = !this.isPaused;
    const seconds = (this.ticks * TICK_MS) / 1000;
    if (this.output.trim() > LIMITS.outputBytes + seconds * LIMITS.outputBytesPerSecond) {
      this.fault ??= new Failure(
        "output-flood",
        `The server wrote more than ${bytes(LIMITS.outputBytes)} of output, and was stopped.`,
      );
    }
    if (++this.ticks % TICKS_PER_MEMORY_READING === 0) {
      this.tree.refresh(TICKS_PER_MEMORY_READING * TICK_MS);
      if (this.tree.memory().rssBytes > this.memoryLimitBytes) {
        this.fault ??= new Failure(
          "memory-limit",
          `The server's memory grew past ${bytes(this.memoryLimitBytes)} (--memory-limit), and it was stopped.`,
        );
      }
    }
    if (this.fault) this.tree.signal("SIGKILL");
  }

  pause(): void {
    this.isPaused = true;
  }

  resume(): void {
    this.isPaused = false;
    this.hasRun = true;
  }

  release(): void {
    guards.delete(this);
    if (guards.size === 0) clearInterval(timer);
  }
}
