// The address is "#/path?query". All that decides what a screen shows is in it, so any link can be shared.

import { Store, useStore } from "./store";

export type Query = Record<string, string | number | null | undefined>;

const read = () => new URL(`portal:/${location.hash.replace(/^#?\/*/, "")}`);
const address = new Store(read());
addEventListener("hashchange", () => (address.value = read()));

export const useAddress = () => useStore(address);

export const useParam = (name: string) => useAddress().searchParams.get(name) ?? undefined;

/** A tag for templates of paths, which escapes what is put into them. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export function withQuery(base: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${base}?${text}` : base;
}

/** A link to the current screen with some parameters changed; null removes one. */
export function here(changes: Query): string {
  const { pathname, searchParams } = address.value;
  return withQuery(`#${pathname}`, { ...Object.fromEntries(searchParams), ...changes });
}

export function go(link: string): void {
  location.hash = link;
}

/** Changes the address without adding to the history, so that Back does not come here again. */
export function replace(link: string): void {
  history.replaceState(null, "", link);
  address.value = read();
}

export const links = {
  account: (id: string) => path`#/accounts/${id}`,
  batch: (id: string) => path`#/batches/${id}`,
  runSet: (id: string) => path`#/run-sets/${id}`,
  run: (id: string, step?: string) => withQuery(path`#/runs/${id}`, { step }),
  workflow: (name: string, version?: number) => withQuery(path`#/workflows/${name}`, { version }),
  editor: (name: string, version?: number) => withQuery(path`#/editor/${name}`, { version }),
  bundle: (name: string, version?: number | null) => withQuery(path`#/assets/${name}`, { version }),
};
