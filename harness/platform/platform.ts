export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
}

export interface Memory {
  rssBytes: number;
  peakBytes: number;
}

export interface CoreTimes {
  idleMs: number;
  interruptMs: number;
  stolenMs: number;
}

export interface Listeners {
  /** Those of the given processes that listen on the port. */
  owners: number[];
  /** Whether any other process listens on it too. */
  foreign: boolean;
}

/** Everything that differs between operating systems. Null means that this one cannot tell. */
export interface Platform {
  /** Usable CPUs by physical core, the best core first. */
  physicalCores(): number[][] | null;
  /** Confines every thread of this process. */
  pinSelf(cpus: number[]): void;
  /** Processes started by `start` are confined to `cpus`, and so are all their descendants. */
  pinned<T>(cpus: number[], start: () => T): T;
  processes(): ProcessRow[];
  isAlive(pid: number): boolean;
  hasEnv(pid: number, entry: string): boolean;
  executable(pid: number): string | null;
  /** CPU time of the processes, their exited threads and their reaped children. */
  cpuMs(pids: number[]): number;
  /** The smallest step that `cpuMs` takes. */
  cpuResolutionMs: number;
  memory(pids: number[]): Memory;
  resetPeakMemory(pids: number[]): void;
  coreTimes(cpus: number[]): CoreTimes | null;
  listeners(port: number, pids: number[]): Listeners | null;
  cpuQuotaCores(): number | null;
}
