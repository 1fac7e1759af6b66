import type { WorkflowName } from "../api/types";
import { Card, Page } from "../components/Page";
import { Empty } from "../components/States";
import { type Column, RemoteTable } from "../components/Table";
import { Time } from "../components/Values";
import { inUseColumns } from "../components/Versions";
import { links } from "../lib/location";
import { DraftList } from "./editor/DraftList";

const columns: Column<WorkflowName>[] = [
  {
    title: "Name",
    cell: ({ name, description }) => (
      <>
        {name}
        <span class="below clip">{description}</span>
      </>
    ),
  },
  ...inUseColumns("retired"),
  { title: "Published", end: true, cell: ({ updated_at }) => <Time at={updated_at} /> },
];

export function WorkflowsScreen() {
  return (
    <Page
      title="Workflows"
      about="What happens to each item of a batch."
      actions={
        <a class="button primary" href="#/editor">
          New workflow
        </a>
      }
    >
      <Card>
        <RemoteTable
          route="/workflows"
          columns={columns}
          href={({ name }) => links.workflow(name)}
          empty={
            <Empty icon="workflow" title="No workflows yet">
              <p>
                <a href="#/editor">Start from an example</a>, or publish a folder of them with{" "}
                <code>otiumctl workflow apply</code>.
              </p>
            </Empty>
          }
        />
      </Card>
      <DraftList />
    </Page>
  );
}
