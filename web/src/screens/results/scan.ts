// The server reads a job's table a stretch at a time. This adds the stretches up while the page is in use.

import { useEffect, useState } from "preact/hooks";
import { api, isPassing } from "../../api/client";
import type { Loadable } from "../../api/hooks";
import type { ResultColumn, ResultRow, Rows } from "../../api/types";
import { path, withQuery } from "../../lib/location";

export const pageSize = 50;
const mostLabels = 200;
const kinds = ["id", "input", "answer", "status", "error"];

export interface ScannedColumn extends Omit<ResultColumn, "counts"> {
  /** Of each text among the rows that match. Null when they are too many or too long to be labels. */
  counts: Map<string, number> | null;
}

export interface Scan extends Pick<Rows, "items" | "running" | "set_run_id" | "matched"> {
  columns: ScannedColumn[];
  /** The first page of the rows that match. */
  rows: ResultRow[];
  /** The item at which the page after that begins. Null when the job ends within the page. */
  nextPage: number | null;
  /** How many of the job's items lie behind the scan. */
  position: number;
  isDone: boolean;
}

function addColumns(known: ScannedColumn[], found: ResultColumn[]): ScannedColumn[] {
  const columns = new Map(known.map((column) => [column.name, column]));
  for (const { name, kind, counts: more } of found) {
    const before = columns.get(name)?.counts;
    const counts = more && before !== null ? new Map(before) : null;
    for (const [label, size] of Object.entries(more ?? {}))
      counts?.set(label, (counts.get(label) ?? 0) + size);
    columns.set(name, { name, kind, counts: counts && counts.size <= mostLabels ? counts : null });
  }
  return [...columns.values()].sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
}

export interface ScanRequest {
  runSet: string;
  search?: string;
  where?: string;
  from: number;
  /** Whether to go on to the end once the page is full, for the counts. */
  isCounting: boolean;
}

async function* scan({ runSet, from, isCounting, ...filter }: ScanRequest, signal: AbortSignal) {
  let sum: Scan | undefined;
  while (!sum?.isDone) {
    const limit = Math.max(pageSize - (sum?.rows.length ?? 0), 0);
    const query = { ...filter, from: sum?.position ?? from, limit };
    const stretch = await api.get<Rows>(withQuery(path`/run-sets/${runSet}/rows`, query), { signal });
    const rows: ResultRow[] = [...(sum?.rows ?? []), ...stretch.rows];
    sum = {
      items: stretch.items,
      running: stretch.running || !!sum?.running,
      set_run_id: sum ? sum.set_run_id : stretch.set_run_id,
      matched: (sum?.matched ?? 0) + stretch.matched,
      columns: addColumns(sum?.columns ?? [], stretch.columns),
      rows,
      nextPage: sum && limit === 0 ? sum.nextPage : stretch.next,
      position: stretch.next ?? stretch.items,
      isDone: stretch.next === null || (!isCounting && rows.length >= pageSize),
    };
    yield sum;
  }
}

/**
 * Gives the sums so far. It scans again while the job runs, and when `depends` changes, and the earlier sums
 * then stay until the new ones are whole.
 */
export function useScan(request: ScanRequest | null, depends: string): Loadable<Scan> {
  const identity = request && JSON.stringify(request);
  const [state, setState] = useState<Loadable<Scan> & { identity?: string }>({});
  useEffect(() => {
    if (!identity) return;
    const abort = new AbortController();
    let timer = 0;
    const again = (delay: number) => {
      timer = window.setTimeout(() => (document.hidden ? again(delay) : void pass()), delay);
    };
    const pass = async () => {
      const start = performance.now();
      try {
        for await (const data of scan(JSON.parse(identity) as ScanRequest, abort.signal)) {
          if (abort.signal.aborted) return;
          const staysOld = (old: typeof state) =>
            old.identity === identity && old.data?.isDone && !data.isDone;
          setState((old) => (staysOld(old) ? old : { identity, data }));
          // The pause grows with the job, so that watching takes little of the server's time from running it.
          if (data.isDone && data.running) again(Math.max(2000, 5 * (performance.now() - start)));
        }
      } catch (thrown) {
        if (abort.signal.aborted) return;
        const error = thrown as Error;
        setState((old) => ({ identity, error, data: old.identity === identity ? old.data : undefined }));
        if (isPassing(error)) again(3000);
      }
    };
    void pass();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [identity, depends]);
  return state.identity === identity ? state : {};
}
