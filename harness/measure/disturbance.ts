const TICK_MS = 250;
const GAP_MS = 2000;

/**
 * Runs `work` and says whether time stood still during it. A stopped harness (Ctrl-Z) gets SIGCONT when it goes on,
 * and a suspended machine shows as a jump of the wall clock between two ticks.
 */
export async function watchingTheClock<T>(
  work: () => Promise<T>,
  now: () => number = Date.now,
): Promise<{ result: T; disturbance: string | null }> {
  let disturbance: string | null = null;
  let last = now();
  const tick = (): void => {
    const gapMs = now() - last;
    last = now();
    if (gapMs > GAP_MS) disturbance ??= `the machine was suspended or stalled for ${Math.round(gapMs / 1000)} s`;
  };
  const onContinue = (): void => {
    disturbance = "the harness was stopped and continued";
  };
  const timer = setInterval(tick, TICK_MS);
  process.on("SIGCONT", onContinue);
  try {
    const result = await work();
    tick();
    return { result, disturbance };
  } finally {
    clearInterval(timer);
    process.off("SIGCONT", onContinue);
  }
}
