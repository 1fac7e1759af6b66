import type { FunctionComponent } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { Empty } from "../components/States";
import { AccountScreen } from "../screens/accounts/Account";
import { AccountsScreen } from "../screens/accounts/Accounts";
import { BundleScreen } from "../screens/Bundle";
import { BundlesScreen } from "../screens/Bundles";
import { EditorScreen, NewWorkflowScreen } from "../screens/editor/Editor";
import { InboxScreen } from "../screens/Inbox";
import { KeysScreen } from "../screens/Keys";
import { PoolsScreen } from "../screens/Pools";
import { RunSetScreen } from "../screens/run-set/RunSet";
import { RunScreen } from "../screens/run/Run";
import { RunSetsScreen } from "../screens/RunSets";
import { SpendingScreen } from "../screens/Spending";
import { BatchScreen } from "../screens/submit/Check";
import { SubmitScreen } from "../screens/submit/Submit";
import { ToolsScreen } from "../screens/Tools";
import { WebhooksScreen } from "../screens/webhooks/Webhooks";
import { WorkflowScreen } from "../screens/Workflow";
import { WorkflowsScreen } from "../screens/Workflows";

const screens = new Map<string, FunctionComponent<{ id: string }>>([
  ["/", RunSetsScreen],
  ["/run-sets", RunSetsScreen],
  ["/run-sets/:id", RunSetScreen],
  ["/runs/:id", RunScreen],
  ["/submit", SubmitScreen],
  ["/batches/:id", BatchScreen],
  ["/inbox", InboxScreen],
  ["/workflows", WorkflowsScreen],
  ["/workflows/:id", WorkflowScreen],
  ["/editor", NewWorkflowScreen],
  ["/editor/:id", EditorScreen],
  ["/assets", BundlesScreen],
  ["/assets/:id", BundleScreen],
  ["/spending", SpendingScreen],
  ["/keys", KeysScreen],
  ["/tools", ToolsScreen],
  ["/webhooks", WebhooksScreen],
  ["/pools", PoolsScreen],
  ["/accounts", AccountsScreen],
  ["/accounts/:id", AccountScreen],
]);

const NoSuchScreen = () => (
  <Empty icon="search" title="There is no such page">
    <a href="#/run-sets">Go to the run sets</a>
  </Empty>
);

export function Screen({ pathname }: { pathname: string }) {
  const crash = useErrorBoundary((error) => console.error(error))[0] as Error | undefined;
  useLayoutEffect(() => scrollTo(0, 0), []);
  if (crash)
    return (
      <Empty icon="alert" title="This page could not be drawn">
        <p>{crash.message}</p>
      </Empty>
    );

  // Ids and names have no character that an address would escape.
  const [, section = "", id = ""] = pathname.split("/");
  const Current = screens.get(id ? `/${section}/:id` : `/${section}`) ?? NoSuchScreen;
  return <Current id={id} />;
}
