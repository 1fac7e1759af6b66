export const count = (value: number) => value.toLocaleString("en-US");

export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Rounded down, so that 100% means all. */
export const percent = (part: number, whole: number) =>
  whole > 0 ? `${Math.floor((100 * part) / whole)}%` : "–";

/** A fraction of one, as "93.4%". */
export const share = (fraction?: { valueOf(): number } | null) =>
  fraction == null ? "–" : `${(100 * Number(fraction)).toFixed(1)}%`;

export const secondsBetween = (start: string, end?: string | null) =>
  ((end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000;

/** The two largest units: "340ms", "4.2s", "3m 20s", "6d 23h". */
export function duration(seconds: number): string {
  if (seconds <= 0) return "0s";
  if (seconds < 0.001) return "<1ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 10) return `${Math.round(seconds * 10) / 10}s`;
  const whole = Math.round(seconds);
  const parts = Object.entries({
    d: Math.floor(whole / 86400),
    h: Math.floor(whole / 3600) % 24,
    m: Math.floor(whole / 60) % 60,
    s: whole % 60,
  });
  const first = parts.findIndex(([, value]) => value > 0);
  return parts
    .slice(first, first + 2)
    .filter(([, value]) => value > 0)
    .map(([unit, value]) => `${value}${unit}`)
    .join(" ");
}

export function relativeTime(time: string): string {
  const ago = secondsBetween(time);
  if (Math.abs(ago) < 60) return ago >= -1 ? "just now" : "within a minute";
  const span = duration(Math.round(Math.abs(ago) / 60) * 60);
  return ago > 0 ? `${span.replace(/ .*/, "")} ago` : `in ${span}`;
}

export const fullTime = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });

export function bytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power] ?? ""}`;
}
