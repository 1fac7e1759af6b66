import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { BundleContent, BundleVersion } from "../api/types";
import { CodeEditor, CodeView } from "../editor/Code";
import { assetsAsYaml, readAssets } from "../lib/assets";
import { useDraft } from "../lib/drafts";
import { go, links } from "../lib/location";
import { useSession } from "../shell/session";
import { Button } from "./Button";
import { FormDialog } from "./Dialog";
import { Field } from "./Form";
import { StorageFull } from "./States";
import { toast } from "./Toast";
import { Overtaken } from "./Versions";

export interface ExistingBundle {
  /** What a new draft begins as. */
  start: BundleContent;
  /** What new batches get, if any version is published. */
  inUse?: BundleContent;
  newest: number;
}

interface BundleDraft {
  name: string;
  text: string;
  comment: string;
  /** The version that it began from. */
  base: number;
}

const example = { style: "Write plainly.", glossary: { invoice: "A request for payment." } };

const draftFrom = (start?: BundleContent): BundleDraft => ({
  name: start?.version.bundle ?? "",
  text: assetsAsYaml(start ? start.assets : example),
  comment: "",
  base: start?.version.version ?? 0,
});

function outcomeOf(created: boolean, { bundle, version, status }: BundleVersion): string {
  if (created) return `Published ${bundle}@${version}`;
  return `Unchanged: ${bundle}@${version} has this content${status === "published" ? "" : `, and stays ${status}`}`;
}

/** Makes a new bundle, or with `existing` the next version of one. */
export function PublishBundle({ existing, onClose }: { existing?: ExistingBundle; onClose: () => void }) {
  const fresh = draftFrom(existing?.start);
  const draft = useDraft<BundleDraft>(
    sessionStorage,
    `otium.bundle ${useSession().account.id} ${fresh.name}`,
  );
  const current = draft.value ?? fresh;
  const { name, text, comment, base } = current;
  const change = (part: Partial<BundleDraft>) => draft.set({ ...current, ...part });

  const inUse = existing?.inUse?.version.version ?? base;
  const [replaced, setReplaced] = useState<number>();
  const publish = async () => {
    const { created, version } = await api.post<{ created: boolean; version: BundleVersion }>(
      `/assets?expected_version=${existing?.newest ?? 0}`,
      { bundle: name.trim(), comment: comment.trim(), assets: readAssets(text) },
    );
    draft.set(undefined);
    toast(outcomeOf(created, version));
    go(links.bundle(version.bundle, version.version));
  };
  return (
    <FormDialog
      wide
      title={existing ? `New version of ${name}` : "New bundle"}
      verb="Publish"
      disabled={inUse !== base && inUse !== replaced}
      act={publish}
      onClose={onClose}
    >
      {!existing && (
        <Field
          label="Name"
          required
          hint="A workflow reads the bundle of its own name, unless it sets asset_bundle."
          value={name}
          onInput={(event) => change({ name: event.currentTarget.value })}
        />
      )}
      <p class="muted">
        {existing && `From version ${base}. `}YAML or JSON. Each entry is a text, or a map of key to text.
        This tab keeps your draft until it is published.
      </p>
      <div class="card">
        <CodeEditor label="Assets" text={text} onChange={(typed) => change({ text: typed })} />
      </div>
      <Field
        label="Comment"
        value={comment}
        onInput={(event) => change({ comment: event.currentTarget.value })}
      />
      {inUse !== base && (
        <>
          <Overtaken
            base={base}
            inUse={inUse}
            isAccepted={inUse === replaced}
            onChange={(isAccepted) => setReplaced(isAccepted ? inUse : undefined)}
          />
          <div class="card">
            <CodeView label="Changes" text={text} before={assetsAsYaml(existing?.inUse?.assets ?? null)} />
          </div>
        </>
      )}
      {draft.isUnstored && <StorageFull />}
      {draft.value && <DiscardDraft onDiscard={() => draft.set(undefined)} />}
    </FormDialog>
  );
}

/** Asks in place, since this is inside a dialog's form. */
function DiscardDraft({ onDiscard }: { onDiscard: () => void }) {
  const [isAsking, setAsking] = useState(false);
  return (
    <div class="row">
      <Button look="quiet" onClick={() => setAsking(!isAsking)}>
        {isAsking ? "Keep the draft" : "Discard the draft"}
      </Button>
      {isAsking && (
        <Button look="danger" onClick={onDiscard}>
          Discard it
        </Button>
      )}
    </div>
  );
}
