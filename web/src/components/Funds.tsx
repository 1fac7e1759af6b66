import type { Account } from "../api/types";
import { Stat, Stats } from "./Page";
import { Money } from "./Values";

export function Funds({
  account: { balance_usd, reserved_usd, spent_this_month_usd, monthly_limit_usd: limit },
}: {
  account: Account;
}) {
  return (
    <Stats>
      <Stat
        label="Spent this month"
        note={
          limit === null ? (
            "no monthly limit"
          ) : (
            <>
              of <Money amount={limit} />
            </>
          )
        }
      >
        <Money amount={spent_this_month_usd} />
      </Stat>
      <Stat label="Balance" note={balance_usd === null && "runs are never held for credit"}>
        {balance_usd === null ? "Metered" : <Money amount={balance_usd} />}
      </Stat>
      <Stat label="Reserved" note="for runs under way, at p95">
        <Money amount={reserved_usd} />
      </Stat>
    </Stats>
  );
}
