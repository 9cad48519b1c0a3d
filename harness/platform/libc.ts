import { dlopen } from "bun:ffi";

const LOCK_EXCLUSIVE_NOWAIT = 2 | 4;

export const LIBC: string = process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6";

const { flock } = dlopen(LIBC, { flock: { args: ["i32", "i32"], returns: "i32" } }).symbols;

/** The kernel drops such a lock when its holder dies, so it can never be stale. */
export function tryLock(fd: number): boolean {
  return flock(fd, LOCK_EXCLUSIVE_NOWAIT) === 0;
}
