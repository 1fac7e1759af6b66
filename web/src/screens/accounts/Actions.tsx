import { api } from "../../api/client";
import { postOnce } from "../../api/once";
import type { Account } from "../../api/types";
import type { ButtonProps } from "../../components/Button";
import { Ask } from "../../components/Dialog";
import { Edit } from "../../components/Edit";
import { Field, type Fields, MoneyField } from "../../components/Form";
import { Money } from "../../components/Values";
import { path } from "../../lib/location";

/** An empty balance is left out, so that saving the form never touches one that is being spent. */
export const readAccount = (fields: Fields) => ({
  name: fields.text("name"),
  monthly_limit_usd: fields.dollars("limit"),
  balance_usd: fields.dollars("balance") ?? undefined,
});

export function AccountFields({ account }: { account?: Account }) {
  return (
    <>
      <Field label="Name" name="name" required defaultValue={account?.name} />
      <MoneyField
        label="Monthly limit"
        name="limit"
        defaultValue={account?.monthly_limit_usd?.toString()}
        hint="In dollars. Empty means none."
      />
      {(account?.balance_usd ?? null) === null && (
        <MoneyField
          label="Balance"
          name="balance"
          hint="In dollars. Empty means metered: its runs are never held for credit."
        />
      )}
    </>
  );
}

export function AccountActions({ account, look }: { account: Account; look?: ButtonProps["look"] }) {
  const route = path`/admin/accounts/${account.id}`;
  const move = (way: string) => (fields: Fields) =>
    postOnce(`${route}/${way}`, { amount_usd: fields.dollars("amount") });
  const balance = account.balance_usd !== null && (
    <p>
      The balance is <Money amount={account.balance_usd} />, of which <Money amount={account.reserved_usd} />{" "}
      is reserved.
    </p>
  );
  return (
    <>
      {balance && (
        <>
          <Ask
            label="Add credit"
            look={look}
            title={`Add credit to ${account.name}`}
            verb="Add"
            act={move("credit")}
          >
            {balance}
            <MoneyField
              label="Amount"
              name="amount"
              required
              hint="In dollars. Runs held for credit start by themselves."
            />
          </Ask>
          <Ask
            label="Lower balance"
            look={look}
            title={`Lower the balance of ${account.name}`}
            verb="Take it off"
            danger
            act={move("debit")}
          >
            {balance}
            <MoneyField
              label="Amount"
              name="amount"
              required
              hint="In dollars. Runs that the rest does not cover are held."
            />
          </Ask>
        </>
      )}
      <Edit
        look={look}
        title={`Edit ${account.name}`}
        route={route}
        record={account}
        reload={() => api.get<Account>(route)}
        read={readAccount}
      >
        {(shown) => <AccountFields account={shown} />}
      </Edit>
    </>
  );
}
