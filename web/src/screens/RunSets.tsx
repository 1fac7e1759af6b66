import type { RunSet } from "../api/types";
import { Card, Page } from "../components/Page";
import { RunSetStatus } from "../components/RunSetStatus";
import { SearchBox } from "../components/SearchBox";
import { Empty } from "../components/States";
import { type Column, RemoteTable } from "../components/Table";
import { Bar, Money, Time } from "../components/Values";
import { count } from "../lib/format";
import { go, here, links, useParam } from "../lib/location";
import { endedRuns, isLive, settledCounts, workflowLabel } from "../lib/runs";
import { UnstartedTables } from "./submit/Check";

const columns: Column<RunSet>[] = [
  {
    title: "Workflow",
    cell: (set) => (
      <>
        <span class="clip">{workflowLabel(set)}</span>
        <span class="below clip">{set.filename}</span>
        <span class="below">
          <code>{set.id}</code>
          {set.source_run_set_id && " · follows an earlier one"}
        </span>
      </>
    ),
  },
  { title: "Status", cell: (set) => <RunSetStatus set={set} /> },
  { title: "Progress", cell: (set) => <Bar counts={settledCounts(set)} total={set.total} /> },
  {
    title: "Runs",
    end: true,
    cell: (set) => (
      <>
        {isLive(set) && <span class="muted">{count(endedRuns(set))} of </span>}
        {count(set.total)}
      </>
    ),
  },
  { title: "Cost", end: true, cell: (set) => <Money amount={set.cost_usd} /> },
  { title: "Window", end: true, cell: (set) => set.completion_window },
  { title: "Submitted", end: true, cell: (set) => <Time at={set.created_at} /> },
];

export function RunSetsScreen() {
  const search = useParam("search");
  return (
    <Page
      title="Run sets"
      about="Each batch, continuation and rerun, newest first."
      actions={
        <>
          <SearchBox
            label="File, workflow or id"
            value={search}
            onSearch={(text) => go(here({ search: text, after: null }))}
          />
          <a class="button primary" href="#/submit">
            Submit a batch
          </a>
        </>
      }
    >
      <UnstartedTables />
      <Card>
        <RemoteTable
          route="/run-sets"
          query={{ search }}
          columns={columns}
          href={(set) => links.runSet(set.id)}
          refresh={({ data }) => (data.some(isLive) ? 2000 : 10_000)}
          empty={
            search ? (
              <Empty icon="search" title="No run set matches" />
            ) : (
              <Empty icon="runs" title="Nothing has run yet">
                <p>
                  <a href="#/editor">Write a workflow</a>, then <a href="#/submit">submit a spreadsheet</a>.
                  Batches from <code>otiumctl</code> and the OpenAI SDKs appear here too.
                </p>
              </Empty>
            )
          }
        />
      </Card>
    </Page>
  );
}
