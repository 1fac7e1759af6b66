import { regularly, useGet } from "../api/hooks";
import type { Account, DailySpending, LedgerEntry } from "../api/types";
import { Funds } from "../components/Funds";
import { Card, Page } from "../components/Page";
import { SpendingChart } from "../components/SpendingChart";
import { Empty, Loaded } from "../components/States";
import { type Column, RemoteTable } from "../components/Table";
import { Tabs } from "../components/Tabs";
import { Badge, Money, Time } from "../components/Values";
import { go, here, links, useParam } from "../lib/location";

const periods = [7, 30, 90];

const columns: Column<LedgerEntry>[] = [
  { title: "Kind", cell: ({ kind }) => <Badge status={kind} /> },
  {
    title: "Run set",
    cell: ({ run_set_id: id }) =>
      id && (
        <a href={links.runSet(id)}>
          <code>{id}</code>
        </a>
      ),
  },
  { title: "Step", cell: ({ node_key }) => node_key },
  { title: "Product", cell: ({ product }) => product },
  { title: "Attempts", end: true, cell: ({ attempts }) => attempts || "" },
  { title: "Amount", end: true, cell: ({ amount_usd }) => <Money amount={amount_usd} /> },
  { title: "When", end: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export function SpendingScreen() {
  const wanted = useParam("days");
  const length = periods.find((period) => String(period) === wanted) ?? 30;
  const options = periods.map((period) => ({ value: String(period), label: `${period} days` }));
  const funds = useGet<Account>("/account", regularly);
  // The chart and the ledger are read again whenever the totals move, so that the three agree.
  const totals = [funds.data?.balance_usd, funds.data?.spent_this_month_usd].join();
  const spending = useGet<{ days: DailySpending[] }>(`/account/spending?days=${length}`, undefined, totals);
  return (
    <Page
      title="Spending"
      about="Every amount is exact. Cached prompt tokens, unanswered calls and skipped steps are free."
    >
      <Card>
        <Loaded from={funds}>{(account) => <Funds account={account} />}</Loaded>
      </Card>
      <Card
        title="By day"
        padded
        actions={
          <Tabs
            label="Period"
            options={options}
            value={String(length)}
            onChange={(days) => go(here({ days }))}
          />
        }
      >
        <Loaded from={spending}>
          {({ days }) =>
            days.length ? (
              <SpendingChart entries={days} length={length} />
            ) : (
              <Empty icon="spending" title={`Nothing spent in ${length} days`} />
            )
          }
        </Loaded>
      </Card>
      <Card title="Ledger">
        <RemoteTable
          route="/account/ledger"
          columns={columns}
          depends={totals}
          empty={<Empty icon="spending" title="No charges or credits yet" />}
        />
      </Card>
    </Page>
  );
}
