import type { Digits } from "./json";

/** Dollars as the API writes them. Sums are made in nano-dollars, never in floating point. */
export type Dollars = number | Digits;

/** Null if the model is unpriced. */
export type Cost = Dollars | null;

const perDollar = 1_000_000_000n;

export function nanos(amount: Dollars): bigint {
  const text = String(amount).includes("e") ? Number(amount).toFixed(9) : String(amount);
  const [whole = "", fraction = ""] = text.split(".");
  return BigInt(whole + fraction.padEnd(9, "0").slice(0, 9));
}

export const sum = (amounts: Dollars[]) =>
  amounts.reduce((total: bigint, amount) => total + nanos(amount), 0n);

/** Every digit, and cents at the least: "$1,250.00", "$0.000048". */
export function formatMoney(amount: Dollars | bigint): string {
  const signed = typeof amount === "bigint" ? amount : nanos(amount);
  const size = signed < 0n ? -signed : signed;
  const fraction = String(size % perDollar)
    .padStart(9, "0")
    .replace(/0{1,7}$/, "");
  return `${signed < 0n ? "−" : ""}$${(size / perDollar).toLocaleString("en-US")}.${fraction}`;
}
