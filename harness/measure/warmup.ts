const SLICE_MS = 400;
/** No server has settled this early, and each slice costs the start of a generator. */
const FIRST_SLICE_MS = 1200;
const CAP_MS = 12_000;
/** On one core the compiler's threads compete with the server for about this long. */
const MIN_MS = 2400;
/**
 * V8 compiles a function after so many calls, however long they take, and a slow server's rate can look level between
 * two bouts of compiling. A route that is too slow to get that far soon spends its time elsewhere.
 */
const MIN_RESPONSES = 12_000;
const EXTRA_RESPONSES_PER_WORKLOAD = 3000;
const WAIT_FOR_RESPONSES_MS = 4800;
const RISE = 1.1;
const FALL = 0.7;

/**
 * Whether the rate has stopped climbing: neither of the last two slices beat the best before them by much. A noisy
 * machine only ever makes a slice slower, so the best slice is the telling one. A steady fall is not settled either.
 */
export function hasSettled(rates: number[]): boolean {
  if (rates.length < 3) return false;
  const stillRising = Math.max(...rates.slice(-2)) > RISE * Math.max(...rates.slice(0, -2));
  const recent = rates.slice(-5);
  const alwaysDown = recent.length === 5 && recent.every((rate, at) => at === 0 || rate < (recent[at - 1] ?? 0));
  return !stillRising && !(alwaysDown && (recent[4] ?? 0) < FALL * (recent[0] ?? 0));
}

/** One process's warm-up, slice by slice: for a fixed time, or until its rate settles. */
export class Warmup {
  loadMs = 0;
  private responses = 0;
  private readonly rates: number[] = [];
  private readonly sliceMs: number;

  constructor(
    private readonly fixedMs: number | null,
    private readonly workloadCount: number,
    generatorBootMs: number,
  ) {
    this.sliceMs = Math.max(SLICE_MS, 4 * generatorBootMs);
  }

  /** Null when the time was fixed, and nobody waited to see. */
  get settled(): boolean | null {
    return this.fixedMs === null ? hasSettled(this.rates) : null;
  }

  /** The length of the next slice, or 0 when the warm-up is over. */
  nextSliceMs(): number {
    if (this.fixedMs !== null) {
      const slices = Math.ceil(this.fixedMs / Math.max(this.sliceMs, 2000));
      return this.rates.length < slices ? this.fixedMs / slices : 0;
    }
    const hasServedEnough = this.responses >= MIN_RESPONSES + EXTRA_RESPONSES_PER_WORKLOAD * (this.workloadCount - 1);
    const isLongEnough = this.loadMs >= (hasServedEnough ? MIN_MS : WAIT_FOR_RESPONSES_MS);
    return (isLongEnough && this.settled) || this.loadMs >= CAP_MS
      ? 0
      : Math.max(this.sliceMs, FIRST_SLICE_MS - this.loadMs);
  }

  add(sliceMs: number, rate: number): void {
    this.loadMs += sliceMs;
    this.responses += (rate * sliceMs) / 1000;
    this.rates.push(rate);
  }
}

/** What an unfixed warm-up usually takes, for estimates. */
export function typicalWarmupMs(workloadCount: number): number {
  return MIN_MS + SLICE_MS * (workloadCount + 1);
}
