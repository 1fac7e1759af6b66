import { regularly, useGet } from "../../api/hooks";
import type { Account } from "../../api/types";
import { KeyTable, NewKey } from "../../components/ApiKeys";
import { Funds } from "../../components/Funds";
import { Card, Page } from "../../components/Page";
import { Loaded } from "../../components/States";
import { path } from "../../lib/location";
import { AccountActions } from "./Actions";

export function AccountScreen({ id }: { id: string }) {
  const route = path`/admin/accounts/${id}`;
  const keys = `${route}/api-keys`;
  return (
    <Loaded from={useGet<Account>(route, regularly)}>
      {(account) => (
        <Page
          title={account.name}
          parents={[{ label: "Accounts", href: "#/accounts" }]}
          about={<code>{account.id}</code>}
          actions={<AccountActions account={account} />}
        >
          <Card>
            <Funds account={account} />
          </Card>
          <Card title="API keys" actions={<NewKey route={keys} title={`New API key for ${account.name}`} />}>
            <KeyTable route={keys} />
          </Card>
        </Page>
      )}
    </Loaded>
  );
}
