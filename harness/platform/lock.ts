import { closeSync, constants, existsSync, fchmodSync, openSync } from "node:fs";
import { tryLock } from "./libc.ts";

function openLockFile(path: string): number {
  // Linux refuses O_CREAT on another user's file in /tmp, even where reading is allowed.
  if (existsSync(path)) return openSync(path, constants.O_RDONLY);
  const fd = openSync(path, constants.O_RDONLY | constants.O_CREAT);
  fchmodSync(fd, 0o644);
  return fd;
}

/** Waits for the lock, calling `onWait` once if another process holds it, and returns its release. */
export async function acquireLock(path: string, onWait: () => void): Promise<() => void> {
  const fd = openLockFile(path);
  if (!tryLock(fd)) {
    onWait();
    while (!tryLock(fd)) await Bun.sleep(250);
  }
  return () => closeSync(fd);
}
