import type { Platform } from "./platform.ts";

/** `HARNESS_PLATFORM=portable` runs the macOS side on Linux. */
export const platform: Platform =
  process.platform === "linux" && process.env.HARNESS_PLATFORM !== "portable"
    ? (await import("./linux.ts")).linux
    : (await import("./portable.ts")).portable;
