import type { DailySpending } from "../api/types";
import { formatMoney, nanos, sum } from "../lib/money";
import { Money } from "./Values";

const colours = ["var(--accent-fill)", "#2fa8c9", "#e6a93f", "#d9679f", "#5cb870", "var(--faint)"];
const millisecondsPerDay = 86_400_000;

const total = (entries: DailySpending[]) => sum(entries.map(({ amount_usd }) => amount_usd));

export function SpendingChart({ entries, length }: { entries: DailySpending[]; length: number }) {
  const products = [...new Set(entries.map(({ product }) => product))].sort();
  const tone = (product: string) => ({ "--tone": colours[products.indexOf(product) % colours.length] });
  const days = Array.from({ length }, (_, index) => {
    const day = new Date(Date.now() - (length - 1 - index) * millisecondsPerDay).toISOString().slice(0, 10);
    const parts = entries.filter((entry) => entry.day === day);
    return { day, parts, spent: total(parts) };
  });
  const peak = days.reduce((most, { spent }) => (spent > most ? spent : most), 0n);
  return (
    <div class="stack tight">
      <span class="axis">
        <Money amount={peak} />
      </span>
      <div class="chart" role="img" aria-label={`${formatMoney(total(entries))} in ${length} days`}>
        {days.map(({ day, parts, spent }) => (
          <div key={day} title={`${day}: ${formatMoney(spent)}`}>
            {parts.map(({ product, amount_usd }) => (
              <i
                key={product}
                style={{
                  ...tone(product),
                  height: `${(100 * Number(nanos(amount_usd))) / Number(peak || 1)}%`,
                }}
              />
            ))}
          </div>
        ))}
      </div>
      <span class="axis">
        <span>{days[0]?.day}</span>
        <span>Today, UTC</span>
      </span>
      <span class="legend">
        {products.map((product) => (
          <span key={product} style={tone(product)}>
            {product} <Money amount={total(entries.filter((entry) => entry.product === product))} />
          </span>
        ))}
      </span>
    </div>
  );
}
