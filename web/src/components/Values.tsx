// How single values look, wherever they appear.

import type { Counts, Verdict } from "../api/types";
import { count, fullTime, relativeTime } from "../lib/format";
import { type Cost, formatMoney } from "../lib/money";

/** In the order in which bars show them. */
const tones = {
  good: ["succeeded", "accepted", "published", "in use", "delivered", "enabled", "up", "credit", "passed"],
  partial: ["partial", "rejected", "warn"],
  bad: ["failed", "expired", "purged", "error", "unavailable"],
  neutral: ["skipped", "cancelled"],
  waiting: ["parked", "held", "validating", "starting", "stopping"],
  active: ["running"],
  idle: ["queued"],
};
const ordered = Object.values(tones).flat();

export const toneOf = (status: string) =>
  Object.entries(tones).find(([, statuses]) => statuses.includes(status))?.[0] ?? "neutral";

export const Badge = ({ status }: { status: string }) => (
  <span class="badge" data-tone={toneOf(status)}>
    {status}
  </span>
);

/** The counts that a bar shows. Work that has not begun is its empty part. */
export const begun = (counts: Counts) =>
  ordered.map((status) => ({ status, size: counts[status] ?? 0 })).filter(({ size }) => size > 0);

export function Bar({ counts, total }: { counts: Counts; total: number }) {
  const parts = begun(counts);
  return (
    <span
      class="bar"
      role="img"
      aria-label={parts.map(({ status, size }) => `${size} ${status}`).join(", ") || "not begun"}
    >
      {parts.map(({ status, size }) => (
        <i key={status} data-tone={toneOf(status)} style={{ width: `${(100 * size) / total}%` }} />
      ))}
    </span>
  );
}

export function Legend({ counts }: { counts: Counts }) {
  return (
    <span class="legend">
      {begun(counts).map(({ status, size }) => (
        <span key={status} data-tone={toneOf(status)} title={`${count(size)} ${status}`}>
          {count(size)} <span>{status}</span>
        </span>
      ))}
    </span>
  );
}

/** Never rounded. Digits far below the leading ones are fainter, to keep it easy to read. */
export function Money({ amount }: { amount: Cost | bigint }) {
  if (amount === null) return <span class="muted">unpriced</span>;
  const text = formatMoney(amount);
  const leading = /^.?\$(0\.0*\d{1,2}|[\d,]+\.\d\d)/.exec(text)?.[0] ?? text;
  return (
    <span class="money">
      {leading}
      <span>{text.slice(leading.length)}</span>
    </span>
  );
}

export const Time = ({ at }: { at: string }) => (
  <time dateTime={at} title={fullTime(at)}>
    {relativeTime(at)}
  </time>
);

export function Verdicts({ verdicts }: { verdicts: Verdict[] }) {
  const rejections = verdicts.filter(({ ok }) => !ok);
  if (rejections.length === 0) return null;
  return (
    <ul class="faults" aria-label="Verdicts">
      {rejections.map(({ code, pointer, expected }, index) => (
        <li key={index}>
          <b>{pointer || "Answer"}</b>
          <span>
            {expected && `Expected ${expected}`} <code>{code}</code>
          </span>
        </li>
      ))}
    </ul>
  );
}
