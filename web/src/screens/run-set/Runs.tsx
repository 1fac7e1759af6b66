import { useEffect, useRef } from "preact/hooks";
import type { RunSet, RunSummary } from "../../api/types";
import { Button } from "../../components/Button";
import { Card } from "../../components/Page";
import { SearchBox } from "../../components/SearchBox";
import { Empty } from "../../components/States";
import { type Column, RemoteTable } from "../../components/Table";
import { Tabs } from "../../components/Tabs";
import { Badge, begun, Money } from "../../components/Values";
import { duration } from "../../lib/format";
import { go, here, links, path, type Query, useParam } from "../../lib/location";
import { isLive } from "../../lib/runs";

const columns: Column<RunSummary>[] = [
  { title: "Item", cell: (run) => <span class="clip">{run.custom_id ?? run.id}</span> },
  { title: "Status", cell: (run) => <Badge status={run.status} /> },
  { title: "Outcome", cell: (run) => <code class="muted">{run.outcome}</code> },
  { title: "On a worker", end: true, cell: (run) => duration(run.execution_seconds) },
  { title: "Cost", end: true, cell: (run) => <Money amount={run.cost_usd} /> },
];

const filterBy = (query: Query) =>
  go(here({ status: null, custom_id: null, node_key: null, reason: null, after: null, ...query }));

export function Runs({ set }: { set: RunSet }) {
  const query = {
    status: useParam("status"),
    custom_id: useParam("custom_id"),
    node_key: useParam("node_key"),
    reason: useParam("reason"),
  };
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (query.reason) element.current?.scrollIntoView({ behavior: "smooth" });
  }, [query.node_key, query.reason]);

  const statuses = begun(set.counts).map(({ status }) => ({ value: status, label: status }));
  const filters = (
    <>
      {query.reason ? (
        <Button icon="close" title="Clear the filter" onClick={() => filterBy({})}>
          {query.node_key}: {query.reason}
        </Button>
      ) : (
        <Tabs
          label="Status"
          options={[{ value: "", label: "all" }, ...statuses]}
          value={query.status ?? ""}
          onChange={(status) => filterBy({ status })}
        />
      )}
      <SearchBox
        label="Find by custom_id"
        value={query.custom_id}
        onSearch={(custom_id) => filterBy({ custom_id })}
      />
    </>
  );
  return (
    <div ref={element} class="runs">
      <Card title="Runs" actions={filters}>
        <RemoteTable
          route={path`/run-sets/${set.id}/runs`}
          query={query}
          columns={columns}
          href={(run) => links.run(run.id, query.node_key)}
          refresh={() => isLive(set) && 3000}
          depends={set.status}
          empty={
            <Empty icon="search" title="No run matches">
              <Button onClick={() => filterBy({})}>Show all runs</Button>
            </Empty>
          }
        />
      </Card>
    </div>
  );
}
