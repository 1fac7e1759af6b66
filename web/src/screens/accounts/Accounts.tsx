import { postOnce } from "../../api/once";
import type { Account } from "../../api/types";
import { Ask } from "../../components/Dialog";
import type { Fields } from "../../components/Form";
import { Card, Page } from "../../components/Page";
import { reveal } from "../../components/Secret";
import { type Column, RemoteTable } from "../../components/Table";
import { Money } from "../../components/Values";
import { links } from "../../lib/location";
import type { Dollars } from "../../lib/money";
import { AccountActions, AccountFields, readAccount } from "./Actions";

const bound = (amount: Dollars | null, otherwise: string) =>
  amount === null ? <span class="muted">{otherwise}</span> : <Money amount={amount} />;

const columns: Column<Account>[] = [
  {
    title: "Name",
    cell: ({ name, id }) => (
      <>
        <b>{name}</b>
        <code class="below">{id}</code>
      </>
    ),
  },
  { title: "Balance", end: true, cell: ({ balance_usd }) => bound(balance_usd, "metered") },
  { title: "Reserved", end: true, cell: ({ reserved_usd }) => <Money amount={reserved_usd} /> },
  {
    title: "Spent this month",
    end: true,
    cell: ({ spent_this_month_usd }) => <Money amount={spent_this_month_usd} />,
  },
  { title: "Monthly limit", end: true, cell: ({ monthly_limit_usd }) => bound(monthly_limit_usd, "none") },
];

const actions = (account: Account) => (
  <span class="row">
    <AccountActions account={account} look="quiet" />
    <a class="button quiet" href={links.account(account.id)}>
      Keys
    </a>
  </span>
);

async function create(fields: Fields): Promise<void> {
  const { key } = await postOnce<{ key: string }>("/admin/accounts", readAccount(fields));
  reveal("API key", key);
}

export function AccountsScreen() {
  const add = (
    <Ask label="New account" look="primary" title="New account" verb="Create" act={create}>
      <AccountFields />
    </Ask>
  );
  return (
    <Page title="Accounts" about="Each has its own workflows, data, keys and money." actions={add}>
      <Card>
        <RemoteTable route="/admin/accounts" columns={columns} actions={actions} />
      </Card>
    </Page>
  );
}
