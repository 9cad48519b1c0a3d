export function formatTime(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  if (seconds < 100) return `${seconds} s`;
  const minutes = seconds / 60;
  return minutes < 100
    ? `${minutes < 10 ? minutes.toFixed(1) : Math.round(minutes)} min`
    : `${(minutes / 60).toFixed(1)} h`;
}

const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** Three significant digits: no figure here is better than that. */
export function formatNumber(value: number): string {
  return THREE_DIGITS.format(value);
}

export function formatMs(ms: number): string {
  return `${formatNumber(ms)} ms`;
}

export function formatUs(us: number | null): string {
  return us === null ? "unknown" : `${formatNumber(us)} µs`;
}

export function formatMib(bytes: number): string {
  return `${formatNumber(bytes / 2 ** 20)} MiB`;
}

export function formatSize(bytes: number): string {
  if (bytes >= 2 ** 20) return formatMib(bytes);
  return bytes >= 1024 ? `${formatNumber(bytes / 1024)} KiB` : `${bytes} B`;
}

export function formatPercent(share: number, digits = 0): string {
  return `${Number((share * 100).toFixed(digits))}%`;
}

export function formatRatio(ratio: number): string {
  if (ratio >= 100) return formatNumber(ratio);
  return ratio < 0.1 ? ratio.toPrecision(2) : ratio.toFixed(ratio >= 10 ? 1 : 2);
}

export function formatList(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
