import { regularly, useGet } from "../api/hooks";
import type { Tool } from "../api/types";
import { Ask } from "../components/Dialog";
import { EndpointActions, EndpointFields, readEndpoint, register } from "../components/Endpoint";
import { Field, type Fields } from "../components/Form";
import { Card, Page } from "../components/Page";
import { Empty, Loaded } from "../components/States";
import { type Column, Table } from "../components/Table";
import { path } from "../lib/location";

const columns: Column<Tool>[] = [
  {
    title: "Name",
    cell: ({ name, description }) => (
      <>
        <b>{name}</b>
        <span class="below clip">{description}</span>
      </>
    ),
  },
  { title: "URL", cell: ({ url }) => <code class="clip">{url}</code> },
];

const actions = (tool: Tool) => (
  <EndpointActions
    noun="tool"
    route={path`/tools/${tool.id}`}
    endpoint={tool}
    read={readEndpoint}
    whenDeleted="Steps that call it will fail with tool_refused."
  >
    {(shown) => <EndpointFields endpoint={shown} />}
  </EndpointActions>
);

const create = (fields: Fields) => register("/tools", { name: fields.text("name"), ...readEndpoint(fields) });

export function ToolsScreen() {
  const add = (
    <Ask label="New tool" look="primary" title="New tool" verb="Register" act={create}>
      <Field label="Name" name="name" required hint="Workflows name it as their endpoint." />
      <EndpointFields />
    </Ask>
  );
  return (
    <Page title="Tools" about="Your own HTTP endpoints, which tool steps call." actions={add}>
      <Card>
        <Loaded from={useGet<{ endpoints: Tool[] }>("/tools", regularly)}>
          {({ endpoints }) => (
            <Table
              rows={endpoints}
              columns={columns}
              actions={actions}
              empty={
                <Empty icon="tool" title="No tools yet">
                  <p>
                    Register an endpoint to let a step look something up in your systems. Each call is a
                    signed POST.
                  </p>
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
