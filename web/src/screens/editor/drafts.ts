// Workflow drafts and test files, in this browser's storage. Each draft has an id of its own, which is in the
// editor's address, so that tabs do not share one and a reload finds it again.

import { useEffect, useMemo } from "preact/hooks";
import type { WorkflowVersion } from "../../api/types";
import { draftNames, readDraft, useDraft, useDraftChanges, writeDraft } from "../../lib/drafts";
import { useLatest } from "../../lib/hooks";
import { here, path, replace, useParam, withQuery } from "../../lib/location";
import { randomId } from "../../lib/storage";
import { useSession } from "../../shell/session";

export type Origin = Pick<WorkflowVersion, "name" | "version">;

export interface WorkflowDraft {
  /** Absent for a new workflow. */
  from?: Origin;
  text: string;
  /** Only of a new workflow. The tests of a published one are kept under its name. */
  tests?: string;
  savedAt: string;
}

const draftPrefix = (account: string) => `otium.workflow ${account} `;
const testsName = (account: string, workflow: string) => `otium.tests ${account} ${workflow}`;

export const linkToDraft = (id: string, from?: Origin) =>
  withQuery(from ? path`#/editor/${from.name}` : "#/editor", { version: from?.version, draft: id });

/** Release 0.1 stored bare texts, under "new workflow", "NAME@VERSION" and "tests of NAME". */
export function adoptOldDrafts(): void {
  for (const key of Object.keys(localStorage)) {
    const [, account, name] = /^otium\.draft (\S+) (.+)$/.exec(key) ?? [];
    const text = localStorage.getItem(key);
    if (!account || !name || text === null) continue;
    localStorage.removeItem(key);
    const [, workflow, version] = /^(.+)@(\d+)$/.exec(name) ?? [];
    const from = workflow ? { name: workflow, version: Number(version) } : undefined;
    const savedAt = new Date().toISOString();
    const idOfNew = `${draftPrefix(account)}old`;
    const earlier = readDraft(localStorage, idOfNew) as WorkflowDraft | undefined;
    if (from) writeDraft(localStorage, draftPrefix(account) + randomId(), { from, text, savedAt });
    else if (name === "new workflow") writeDraft(localStorage, idOfNew, { ...earlier, text, savedAt });
    else if (name === "tests of new workflow")
      writeDraft(localStorage, idOfNew, { text: "", ...earlier, tests: text, savedAt });
    else writeDraft(localStorage, testsName(account, name.replace("tests of ", "")), text);
  }
}

/** The account's drafts, newest first. */
export function useWorkflowDrafts() {
  useDraftChanges();
  const prefix = draftPrefix(useSession().account.id);
  return draftNames(localStorage, prefix)
    .flatMap((name) => {
      const draft = readDraft(localStorage, name) as WorkflowDraft | undefined;
      const discard = () => writeDraft(localStorage, name, undefined);
      return draft ? [{ ...draft, id: name.slice(prefix.length), discard }] : [];
    })
    .sort((a, b) => b.savedAt.localeCompare(a.savedAt));
}

export interface Sources {
  text: string;
  tests: string;
}

/** What is in the editor. It is stored for as long as it differs from `original`. */
export function useSources(from: Origin | undefined, original: Sources) {
  const account = useSession().account.id;
  const linked = useParam("draft");
  const id = useMemo(() => linked ?? randomId(), [linked]);
  const name = draftPrefix(account) + id;
  const draft = useDraft<WorkflowDraft>(localStorage, name);
  const keptTests = useDraft<string>(localStorage, testsName(account, from?.name ?? ""));

  // A duplicated tab has the same id. When the other tab writes, this one moves its own text to a new id.
  const latest = useLatest({ name, account, from });
  useEffect(() => {
    const moveAside = ({ key, oldValue, newValue }: StorageEvent) => {
      if (key !== latest.current.name || newValue === null) return;
      const newId = randomId();
      if (oldValue !== null)
        writeDraft(localStorage, draftPrefix(latest.current.account) + newId, JSON.parse(oldValue));
      replace(here({ draft: newId }));
    };
    addEventListener("storage", moveAside);
    return () => removeEventListener("storage", moveAside);
  }, [latest]);

  const text = draft.value?.text ?? original.text;
  const tests = (from ? keptTests.value : draft.value?.tests) ?? original.tests;
  const save = (next: Sources) => {
    const ownTests = from || next.tests === original.tests ? undefined : next.tests;
    const isEdited = next.text !== original.text || ownTests !== undefined;
    const origin = from && { name: from.name, version: from.version };
    draft.set(
      isEdited
        ? { from: origin, text: next.text, tests: ownTests, savedAt: new Date().toISOString() }
        : undefined,
    );
    if (!linked) replace(linkToDraft(id, from));
  };
  return {
    id,
    text,
    tests,
    isUnstored: draft.isUnstored || keptTests.isUnstored,
    setText: (next: string) => save({ text: next, tests }),
    setTests: (next: string) =>
      from ? keptTests.set(next === original.tests ? undefined : next) : save({ text, tests: next }),

    /** Ends the draft. The workflow keeps these tests if they were written for it and it has no others. */
    onPublished: (workflow: string) => {
      const target = testsName(account, workflow);
      const areItsOwn = tests !== original.tests || text === original.text;
      if (areItsOwn && readDraft(localStorage, target) === undefined) writeDraft(localStorage, target, tests);
      draft.set(undefined);
    },
  };
}
