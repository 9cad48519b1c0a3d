export function formatTime(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  if (seconds < 100) return `${seconds} s`;
  const minutes = seconds / 60;
  return minutes < 100
    ? `${minutes < 10 ? minutes.toFixed(1) : Math.round(minutes)} min`
    : `${(minutes / 60).toFixed(1)} h`;
}
