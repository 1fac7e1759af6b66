// What is typed and not yet sent. It outlasts its screen, and a reload unless the storage is full.

import { keep, readJson } from "./storage";
import { Store, useStore } from "./store";

/** The entries that found no room. They last as long as the page. */
const unstored = new Map<string, unknown>();
const revision = new Store(0);

addEventListener("storage", () => (revision.value += 1));
addEventListener("beforeunload", (event) => {
  if (unstored.size > 0) event.preventDefault();
});

export const readDraft = (storage: Storage, name: string): unknown =>
  unstored.get(name) ?? readJson(storage, name);

/** Undefined removes it. */
export function writeDraft(storage: Storage, name: string, value: unknown): void {
  if (keep(storage, name, value === undefined ? null : JSON.stringify(value))) unstored.delete(name);
  else unstored.set(name, value);
  revision.value += 1;
}

export const draftNames = (storage: Storage, prefix: string) =>
  [...new Set([...Object.keys(storage), ...unstored.keys()])].filter((name) => name.startsWith(prefix));

/** Draws the component again whenever a draft changes, in this tab or another. */
export const useDraftChanges = () => useStore(revision);

export interface Draft<T> {
  /** Undefined while there is no draft. */
  value?: T;
  set: (value: T | undefined) => void;
  /** It would not survive a reload. */
  isUnstored: boolean;
}

/** A draft in `sessionStorage` is this tab's own. One in `localStorage` is the same in all tabs. */
export function useDraft<T>(storage: Storage, name: string): Draft<T> {
  useDraftChanges();
  return {
    value: readDraft(storage, name) as T | undefined,
    set: (value) => writeDraft(storage, name, value),
    isUnstored: unstored.has(name),
  };
}
