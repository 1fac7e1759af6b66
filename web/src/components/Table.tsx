import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Refresh, regularly, useGet } from "../api/hooks";
import type { List } from "../api/types";
import { go, here, type Query, replace, useParam, withQuery } from "../lib/location";
import { Button } from "./Button";
import { Loaded } from "./States";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  end?: boolean;
}

interface Layout<T> {
  columns: Column<T>[];
  /** Makes each row a link. */
  href?: (row: T) => string;
  current?: (row: T) => boolean;
  /** A row's buttons. Such a table never scrolls sideways, so they stay in sight. */
  actions?: (row: T) => ComponentChildren;
  empty?: ComponentChildren;
}

const pageSize = 25;

function Rows<T>({ rows, columns, href, current, actions, empty }: Layout<T> & { rows: T[] }) {
  if (rows.length === 0) return <>{empty}</>;
  return (
    <div class="scroll">
      <table class={actions && "with-actions"}>
        <thead>
          <tr>
            {columns.map(({ title, end }) => (
              <th key={title} class={end ? "end" : undefined}>
                {title}
              </th>
            ))}
            {actions && <th aria-label="Actions" />}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={href?.(row) ?? (row as Partial<Identified>).id ?? index} aria-current={current?.(row)}>
              {columns.map(({ title, cell, end }, position) => (
                <td key={title} class={end ? "end" : undefined} data-title={title}>
                  {href && position === 0 ? (
                    <a class="row-link" href={href(row)}>
                      {cell(row)}
                    </a>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
              {actions && <td class="end actions">{actions(row)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Pager({ previous, next }: Record<"previous" | "next", (() => void) | false>) {
  if (!previous && !next) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <Button disabled={!previous} onClick={previous || undefined}>
        Previous
      </Button>
      <Button disabled={!next} onClick={next || undefined}>
        Next
      </Button>
    </nav>
  );
}

/** Pages through what is already in memory. */
export function Pages<T>({ items, children }: { items: T[]; children: (page: T[]) => ComponentChildren }) {
  const [wanted, setStart] = useState(0);
  const start = wanted < items.length ? wanted : 0;
  return (
    <>
      {children(items.slice(start, start + pageSize))}
      <Pager
        previous={start > 0 && (() => setStart(start - pageSize))}
        next={start + pageSize < items.length && (() => setStart(start + pageSize))}
      />
    </>
  );
}

export function Table<T>({ rows, ...layout }: Layout<T> & { rows: T[] }) {
  return <Pages items={rows}>{(page) => <Rows rows={page} {...layout} />}</Pages>;
}

interface Identified {
  id: string;
}

interface Source<T> {
  route: string;
  /** The member of the answer that has the rows. */
  member?: "data" | "deliveries" | "attempts";
  query?: Query;
  refresh?: Refresh<List<T> & { deliveries: T[]; attempts: T[] }>;
  depends?: string;
}

/** Asks the server for one page at a time. The page is part of the link. */
export function RemotePages<T extends Identified>(
  props: Source<T> & { children: (page: T[]) => ComponentChildren },
) {
  const { route, member = "data", query, refresh = regularly, depends, children } = props;
  const after = useParam("after");
  const cameFrom = useRef(new Map<string, string | undefined>()).current;
  const page = useGet(withQuery(route, { ...query, limit: pageSize, after }), refresh, depends);
  const advance = (last: T) => {
    cameFrom.set(last.id, after);
    go(here({ after: last.id }));
  };
  // A later page that has emptied says nothing about the list, so the one before it takes its place.
  const isPastTheEnd = after !== undefined && page.data?.[member].length === 0;
  useEffect(() => {
    if (isPastTheEnd) replace(here({ after: cameFrom.get(after) }));
  }, [isPastTheEnd, after, cameFrom]);
  return (
    <Loaded from={isPastTheEnd ? {} : page}>
      {({ [member]: data, has_more }) => (
        <>
          {children(data)}
          <Pager
            previous={after !== undefined && (() => go(here({ after: cameFrom.get(after) })))}
            next={has_more && (() => advance(data.at(-1) as T))}
          />
        </>
      )}
    </Loaded>
  );
}

export function RemoteTable<T extends Identified>(props: Source<T> & Layout<T>) {
  return <RemotePages {...props}>{(page) => <Rows rows={page} {...props} />}</RemotePages>;
}
