import { api } from "../../api/client";
import type { Delivery, Webhook } from "../../api/types";
import { ActionButton } from "../../components/Button";
import { Ask } from "../../components/Dialog";
import { Card } from "../../components/Page";
import { Empty } from "../../components/States";
import { type Column, RemoteTable } from "../../components/Table";
import { Tabs } from "../../components/Tabs";
import { toast } from "../../components/Toast";
import { Badge, Time } from "../../components/Values";
import { count } from "../../lib/format";
import { go, here, path, useParam } from "../../lib/location";

export const whileWatched = () => 3000;

const statuses = ["pending", "delivered", "failed"].map((status) => ({ value: status, label: status }));

const columns: Column<Delivery>[] = [
  {
    title: "Event",
    cell: ({ type, url }) => (
      <>
        <b>{type}</b>
        <span class="below clip">{url}</span>
      </>
    ),
  },
  { title: "Status", cell: ({ status }) => <Badge status={status} /> },
  {
    title: "Last answer",
    cell: ({ last_status, last_error }) => (
      <span class="clip" title={last_error ?? undefined}>
        {last_error ?? last_status}
      </span>
    ),
  },
  { title: "Attempts", end: true, cell: ({ attempts }) => attempts },
  { title: "Created", end: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

const resendOne = ({ id, status, last_error }: Delivery) =>
  status !== "delivered" &&
  last_error !== null && (
    <ActionButton look="quiet" act={() => api.post(path`/webhooks/deliveries/${id}/resend`)}>
      Resend
    </ActionButton>
  );

async function resendFailed(webhooks: Webhook[]): Promise<void> {
  let total = 0;
  for (const { id } of webhooks)
    total += (await api.post<{ resent: number }>(path`/webhooks/${id}/resend`)).resent;
  toast(`Queued again: ${count(total)}`);
}

export function Deliveries({ webhooks }: { webhooks: Webhook[] }) {
  const status = useParam("status");
  const controls = (
    <>
      {status === "failed" && (
        <Ask
          label="Resend all"
          title="Resend the failed deliveries?"
          verb="Resend them"
          act={() => resendFailed(webhooks.filter(({ enabled }) => enabled))}
        >
          <p>
            Each enabled webhook gets its failed events again, up to 10,000, at its present URL. They keep
            their ids. Those of a disabled webhook stay failed.
          </p>
        </Ask>
      )}
      <Tabs
        label="Status"
        options={[{ value: "", label: "all" }, ...statuses]}
        value={status ?? ""}
        onChange={(chosen) => go(here({ status: chosen, after: null }))}
      />
    </>
  );
  return (
    <Card title="Deliveries" actions={controls}>
      <RemoteTable
        route="/webhooks/deliveries"
        member="deliveries"
        query={{ status }}
        columns={columns}
        actions={resendOne}
        refresh={whileWatched}
        empty={
          <Empty icon="webhook" title={status ? `No ${status} deliveries` : "Nothing has been sent yet"} />
        }
      />
    </Card>
  );
}
