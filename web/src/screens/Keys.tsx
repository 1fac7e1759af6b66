import { KeyTable, NewKey } from "../components/ApiKeys";
import { Card, Page } from "../components/Page";

export function KeysScreen() {
  return (
    <Page
      title="API keys"
      about="Each key reaches everything in this account."
      actions={<NewKey route="/api-keys" title="New API key" look="primary" />}
    >
      <Card>
        <KeyTable route="/api-keys" />
      </Card>
    </Page>
  );
}
