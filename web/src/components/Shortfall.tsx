import { regularly, useGet } from "../api/hooks";
import type { Account } from "../api/types";
import { type Dollars, nanos } from "../lib/money";
import { Notice } from "./States";
import { Money } from "./Values";

/** What the account can still reserve under the tighter of its two bounds, if it has one. */
function roomOf({ balance_usd, monthly_limit_usd, spent_this_month_usd, reserved_usd }: Account) {
  const bounds = [
    balance_usd !== null && { name: "balance", left: nanos(balance_usd) },
    monthly_limit_usd !== null && {
      name: "monthly limit",
      left: nanos(monthly_limit_usd) - nanos(spent_this_month_usd),
    },
  ].filter((bound) => bound !== false);
  const [tighter] = bounds.sort((a, b) => Number(a.left - b.left));
  return tighter && { name: tighter.name, left: tighter.left - nanos(reserved_usd) };
}

/** Warns, before anything is submitted, that some of it would be held for money. */
export function Shortfall({ reservation = 0 }: { reservation?: Dollars }) {
  const account = useGet<Account>("/account", regularly).data;
  const room = account && roomOf(account);
  const needed = nanos(reservation);
  if (!room || needed === 0n || needed <= room.left) return null;
  return (
    <Notice tone="waiting">
      <p>
        <b>Runs will be held for money.</b> Together they reserve <Money amount={needed} />, which is{" "}
        <Money amount={needed - room.left} /> more than the {room.name} leaves. Held runs start by themselves
        as money comes free, or when an admin raises the {room.name}.
      </p>
    </Notice>
  );
}
