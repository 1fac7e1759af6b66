// A large table is checked after it is submitted. Until then it is a batch that has no run set.

import { useEffect } from "preact/hooks";
import { api } from "../../api/client";
import { regularly, useGet } from "../../api/hooks";
import type { Batch, List } from "../../api/types";
import { Ask } from "../../components/Dialog";
import { Card, Page } from "../../components/Page";
import { Faults, Loaded, Notice } from "../../components/States";
import { Table } from "../../components/Table";
import { Badge, Time } from "../../components/Values";
import { links, path, replace } from "../../lib/location";

const isChecking = ({ status }: Batch) => status === "validating";

export const useBatch = (id?: string) =>
  useGet<Batch>(id ? path`/batches/${id}` : null, (batch) => isChecking(batch) && 1000);

const Submitted = ({ batch }: { batch: Batch }) => (
  <Time at={new Date(1000 * batch.created_at).toISOString()} />
);

function FileName({ batch }: { batch: Batch }) {
  const file = useGet<{ filename: string }>(path`/files/${batch.input_file_id}`).data;
  return <span class="clip">{file?.filename ?? batch.id}</span>;
}

export function CheckState({ batch }: { batch: Batch }) {
  if (batch.has_run_set) return null;
  if (isChecking(batch)) {
    return (
      <Notice tone="waiting">
        <p>The server is checking every row, and then the runs start. You can close this tab meanwhile.</p>
      </Notice>
    );
  }
  return (
    <Notice tone={batch.errors ? "bad" : "active"}>
      <p>
        {batch.errors ? "The table was refused" : "It was cancelled before it began"}, and nothing was
        charged.
      </p>
      <Faults faults={batch.errors?.data ?? []} />
    </Notice>
  );
}

export function BatchScreen({ id }: { id: string }) {
  const found = useBatch(id);
  const runSet = found.data?.has_run_set ? found.data.run_set_id : null;
  useEffect(() => {
    if (runSet) replace(links.runSet(runSet));
  }, [runSet]);
  const cancel = (
    <Ask
      label="Cancel"
      title="Cancel this batch?"
      verb="Cancel the batch"
      danger
      act={() => api.post(path`/batches/${id}/cancel`)}
    >
      <p>To run it later, submit the table again.</p>
    </Ask>
  );
  return (
    <Loaded from={runSet ? {} : found}>
      {(batch) => (
        <Page
          title="A submitted table"
          parents={[{ label: "Run sets", href: "#/run-sets" }]}
          badge={<Badge status={batch.status} />}
          about={
            <span class="facts">
              <FileName batch={batch} />
              <Submitted batch={batch} />
            </span>
          }
          actions={isChecking(batch) && cancel}
        >
          <CheckState batch={batch} />
        </Page>
      )}
    </Loaded>
  );
}

const secondsOfRefusalsShown = 7 * 86_400;

/** The list of run sets has no row for these, so whoever closed the tab would not find them again. */
export function UnstartedTables() {
  const batches = useGet<List<Batch>>("/batches?limit=100", regularly).data?.data ?? [];
  const isRecent = (batch: Batch) => Date.now() / 1000 - batch.created_at < secondsOfRefusalsShown;
  const rows = batches.filter((batch) => isChecking(batch) || (batch.status === "failed" && isRecent(batch)));
  if (rows.length === 0) return null;
  return (
    <Card title="Tables that have not started">
      <Table
        rows={rows}
        href={({ id }) => links.batch(id)}
        columns={[
          { title: "File", cell: (batch) => <FileName batch={batch} /> },
          { title: "Status", cell: ({ status }) => <Badge status={status} /> },
          { title: "Submitted", end: true, cell: (batch) => <Submitted batch={batch} /> },
        ]}
      />
    </Card>
  );
}
