import { disown, own, signal } from "../platform/children.ts";
import { platform } from "../platform/index.ts";
import type { Memory, ProcessRow } from "../platform/platform.ts";

/** Every descendant inherits this variable, which identifies one that has left both its parent and its group. */
export const TREE_VARIABLE = "HARNESS_TREE";

const GRACE_MS = 1000;

let scan = { atMs: Number.NEGATIVE_INFINITY, rows: [] as ProcessRow[] };

/** Listing the machine's processes is the harness's largest cost, so the trees share a recent list. */
function processes(maxAgeMs: number): ProcessRow[] {
  if (performance.now() - scan.atMs >= maxAgeMs) scan = { atMs: performance.now(), rows: platform.processes() };
  return scan.rows;
}

/** A server's process and all its descendants, which are paused, counted and ended as one. */
export class ProcessTree {
  private readonly members: Set<number>;
  private readonly strangers = new Set<number>();
  private peakBytes = 0;
  private seenRows: ProcessRow[] = [];

  constructor(
    readonly root: number,
    private readonly marker: string,
  ) {
    this.members = new Set([root]);
    own(root);
  }

  get pids(): number[] {
    return [...this.members];
  }

  refresh(maxAgeMs = 0): void {
    const rows = processes(maxAgeMs);
    if (rows === this.seenRows) return;
    this.seenRows = rows;
    const existing = new Set(rows.map((row) => row.pid));
    for (let size = 0; size < this.members.size; ) {
      size = this.members.size;
      for (const { pid, parent, group } of rows) {
        if (this.members.has(pid)) continue;
        if (this.members.has(parent) || group === this.root || this.isMarked(pid)) {
          this.members.add(pid);
          own(pid);
        }
      }
    }
    for (const pid of this.members) {
      if (pid !== this.root && !existing.has(pid)) {
        this.members.delete(pid);
        disown(pid);
      }
    }
  }

  /** Only a process younger than the root can be ours, and each is asked once. */
  private isMarked(pid: number): boolean {
    if (pid < this.root || this.strangers.has(pid)) return false;
    this.strangers.add(pid);
    return platform.hasEnv(pid, `${TREE_VARIABLE}=${this.marker}`);
  }

  signal(name: NodeJS.Signals): void {
    for (const pid of this.members) signal(pid, name);
  }

  /** The peak is the highest that any reading has seen, since a member that exits takes its own with it. */
  memory(): Memory {
    const { rssBytes, peakBytes } = platform.memory(this.pids);
    this.peakBytes = Math.max(this.peakBytes, peakBytes);
    return { rssBytes, peakBytes: this.peakBytes };
  }

  resetPeakMemory(): void {
    platform.resetPeakMemory(this.pids);
    this.peakBytes = 0;
  }

  alive(): number[] {
    return this.pids.filter((pid) => platform.isAlive(pid));
  }

  private async goneWithin(limitMs: number): Promise<boolean> {
    const deadline = performance.now() + limitMs;
    while (this.alive().length > 0) {
      if (performance.now() > deadline) return false;
      await Bun.sleep(4);
    }
    return true;
  }

  /** Asks, then insists. Returns the processes that had to be killed. */
  async end(graceMs = GRACE_MS): Promise<number[]> {
    this.refresh();
    this.signal("SIGTERM");
    // A paused process acts on SIGTERM only once it runs again.
    this.signal("SIGCONT");
    const stubborn = (await this.goneWithin(graceMs)) ? [] : this.alive();
    // A cluster may have replaced the workers that it lost.
    this.refresh();
    for (const pid of this.alive()) signal(pid, "SIGKILL");
    await this.goneWithin(5 * GRACE_MS);
    for (const pid of this.members) disown(pid);
    return stubborn;
  }
}
