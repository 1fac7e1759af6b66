import { useGet } from "../../api/hooks";
import type { Webhook } from "../../api/types";
import { Ask } from "../../components/Dialog";
import { EndpointActions, EndpointFields, readEndpoint, register } from "../../components/Endpoint";
import { Choice, Choices, type Fields } from "../../components/Form";
import { Card, Page } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Badge } from "../../components/Values";
import { plural } from "../../lib/format";
import { path } from "../../lib/location";
import { Deliveries, whileWatched } from "./Deliveries";

const usualEvents = [
  "batch.completed",
  "batch.failed",
  "batch.expired",
  "batch.cancelled",
  "run_set.finished",
];
const allEvents = [...usualEvents, "run.parked", "run.finished"];

/** The API takes an empty list for the usual events, which is not what unticking them all means. */
function read(fields: Fields) {
  const events = fields.all("events");
  if (events.length === 0)
    throw new Error("Tick at least one event. To get none, disable or delete the webhook.");
  return { ...readEndpoint(fields), events };
}

function WebhookFields({ webhook }: { webhook?: Webhook }) {
  const chosen = webhook?.events ?? usualEvents;
  return (
    <>
      <EndpointFields endpoint={webhook} />
      <Choices label="Events">
        {allEvents.map((event) => (
          <Choice
            key={event}
            name="events"
            value={event}
            label={event}
            defaultChecked={chosen.includes(event)}
          />
        ))}
      </Choices>
    </>
  );
}

const columns: Column<Webhook>[] = [
  {
    title: "URL",
    cell: ({ url, description }) => (
      <>
        <code class="clip">{url}</code>
        <span class="below clip">{description}</span>
      </>
    ),
  },
  { title: "Status", cell: ({ enabled }) => <Badge status={enabled ? "enabled" : "disabled"} /> },
  {
    title: "Events",
    cell: ({ events }) => <span title={events.join("\n")}>{plural(events.length, "event")}</span>,
  },
];

const actions = (webhook: Webhook) => (
  <EndpointActions
    noun="webhook"
    route={path`/webhooks/${webhook.id}`}
    endpoint={webhook}
    whenDeleted="Events that are still undelivered are dropped."
    read={(fields) => ({ ...read(fields), enabled: fields.raw("enabled") !== "" })}
  >
    {(shown) => (
      <>
        <WebhookFields webhook={shown} />
        <Choice name="enabled" label="Enabled" defaultChecked={shown.enabled} />
      </>
    )}
  </EndpointActions>
);

export function WebhooksScreen() {
  return (
    <Page
      title="Webhooks"
      about="Signed calls to your systems when work ends or parks, retried until they arrive."
      actions={
        <Ask
          label="New webhook"
          look="primary"
          title="New webhook"
          verb="Register"
          act={(fields) => register("/webhooks", read(fields))}
        >
          <WebhookFields />
        </Ask>
      }
    >
      <Loaded from={useGet<{ endpoints: Webhook[] }>("/webhooks", whileWatched)}>
        {({ endpoints }) => (
          <>
            <Card>
              <Table
                rows={endpoints}
                columns={columns}
                actions={actions}
                empty={
                  <Empty icon="webhook" title="No webhooks yet">
                    <p>Register one to hear when a batch ends, with no polling.</p>
                  </Empty>
                }
              />
            </Card>
            {endpoints.length > 0 && <Deliveries webhooks={endpoints} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
