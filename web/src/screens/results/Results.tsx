import { useRef } from "preact/hooks";
import { type Loadable, useGet } from "../../api/hooks";
import type { Run, RunSet } from "../../api/types";
import { Button } from "../../components/Button";
import { Card } from "../../components/Page";
import { SearchBox } from "../../components/SearchBox";
import { Empty, Loaded, Loading } from "../../components/States";
import { Pager } from "../../components/Table";
import { TextBlock } from "../../components/Text";
import { Badge } from "../../components/Values";
import { percent, plural } from "../../lib/format";
import { go, here, links, path, type Query, useParam } from "../../lib/location";
import { Grid } from "./Grid";
import { Labels, type Where } from "./Labels";
import { pageSize, type Scan, useScan } from "./scan";

function parseWhere(text = "{}"): Where {
  try {
    return new Map(Object.entries(JSON.parse(text) as object).map(([name, label]) => [name, String(label)]));
  } catch {
    return new Map();
  }
}

const spellWhere = (where: Where) => (where.size > 0 ? JSON.stringify(Object.fromEntries(where)) : undefined);

const filterBy = (query: Query) => go(here({ ...query, from: null }));

function summaryOf({ matched, isDone, position, items, running }: Scan): string {
  if (!isDone) return `${plural(matched, "row")} in the first ${percent(position, items)}…`;
  return running ? `${plural(matched, "row")}, still running` : plural(matched, "row");
}

function SetSteps({ runId }: { runId: string }) {
  return (
    <Card title="Set steps" actions={<a href={links.run(runId)}>Open the set run</a>} padded>
      <Loaded from={useGet<Run>(path`/runs/${runId}`)}>
        {({ nodes }) =>
          nodes.map(({ node_key, status, output }) =>
            status === "succeeded" ? (
              <TextBlock key={node_key} label={node_key} value={output} />
            ) : (
              <p key={node_key}>
                <a href={links.run(runId, node_key)}>{node_key}</a> <Badge status={status} />
              </p>
            ),
          )
        }
      </Loaded>
    </Card>
  );
}

function RowPages({ whole, page, from }: { whole?: Scan; page: Loadable<Scan>; from: number }) {
  // For each page that was reached by Next: the one before it, and how many rows precede it.
  const trail = useRef(new Map<number, { previous: number; rowsBefore: number }>()).current;
  const draw = ({ columns, rows, nextPage, isDone }: Scan) => {
    const rowsSeen = (from === 0 ? 0 : (trail.get(from)?.rowsBefore ?? NaN)) + rows.length;
    const isLast = nextPage === null || (whole?.isDone && rowsSeen >= whole.matched);
    const advance = (next: number) => {
      trail.set(next, { previous: from, rowsBefore: rowsSeen });
      go(here({ from: next }));
    };
    return (
      <>
        {rows.length > 0 && <Grid columns={columns} rows={rows} />}
        {rows.length === 0 && !isDone && <Loading />}
        {rows.length === 0 && isDone && (
          <Empty icon="search" title={from > 0 ? "No more rows match" : "No row matches"}>
            <Button onClick={() => filterBy({ search: null, where: null })}>Show all rows</Button>
          </Empty>
        )}
        <Pager
          previous={from > 0 && (() => go(here({ from: trail.get(from)?.previous })))}
          next={!isLast && rows.length >= pageSize && (() => advance(nextPage))}
        />
      </>
    );
  };
  return <Loaded from={page}>{draw}</Loaded>;
}

/** The whole job's table: each item's latest result along the continuations. */
export function Results({ set }: { set: RunSet }) {
  const search = useParam("search");
  const where = parseWhere(useParam("where"));
  const from = Math.max(Math.trunc(Number(useParam("from"))) || 0, 0);
  const filter = { runSet: set.id, search, where: spellWhere(where) };
  const depends = `${set.status} ${set.successors.length}`;
  const whole = useScan({ ...filter, from: 0, isCounting: true }, depends);
  const later = useScan(from > 0 ? { ...filter, from, isCounting: false } : null, depends);
  const tools = (
    <>
      <span class="muted" aria-label="Rows found">
        {whole.data && summaryOf(whole.data)}
      </span>
      <SearchBox label="Search every column" value={search} onSearch={(text) => filterBy({ search: text })} />
    </>
  );
  return (
    <div class="runs stack">
      <Card title="Results" actions={tools}>
        {whole.data && (
          <Labels scan={whole.data} where={where} onChange={(to) => filterBy({ where: spellWhere(to) })} />
        )}
        <RowPages
          key={JSON.stringify(filter)}
          whole={whole.data}
          page={from > 0 ? later : whole}
          from={from}
        />
      </Card>
      {whole.data?.set_run_id && <SetSteps runId={whole.data.set_run_id} />}
    </div>
  );
}
