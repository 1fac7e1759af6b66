import { Ask } from "../../components/Dialog";
import { Card } from "../../components/Page";
import { Notice } from "../../components/States";
import { Table } from "../../components/Table";
import { Time } from "../../components/Values";
import { linkToDraft, useWorkflowDrafts, type WorkflowDraft } from "./drafts";

const mostOffered = 3;

const labelOf = ({ from, text }: WorkflowDraft) =>
  from ? `${from.name}@${from.version}` : `${/^name: *(\S{1,100})/m.exec(text)?.[1] ?? "Unnamed"} (new)`;

export function DraftList() {
  const drafts = useWorkflowDrafts();
  if (drafts.length === 0) return null;
  return (
    <Card title="Drafts in this browser">
      <Table
        rows={drafts}
        columns={[
          {
            title: "Draft of",
            cell: (draft) => <a href={linkToDraft(draft.id, draft.from)}>{labelOf(draft)}</a>,
          },
          { title: "Edited", end: true, cell: ({ savedAt }) => <Time at={savedAt} /> },
        ]}
        actions={(draft) => (
          <Ask
            label="Discard"
            look="quiet"
            title={`Discard the draft of ${labelOf(draft)}?`}
            verb="Discard it"
            danger
            act={draft.discard}
          >
            <p>It cannot be brought back.</p>
          </Ask>
        )}
      />
    </Card>
  );
}

/** Offers the other drafts of a workflow, whatever version they began from, or those of new workflows. */
export function OtherDrafts({ workflow, except }: { workflow?: string; except: string }) {
  const drafts = useWorkflowDrafts().filter(({ id, from }) => id !== except && from?.name === workflow);
  if (drafts.length === 0) return null;
  return (
    <Notice tone="active">
      <p class="facts">
        This browser has unpublished work:
        {drafts.slice(0, mostOffered).map((draft) => (
          <a key={draft.id} href={linkToDraft(draft.id, draft.from)}>
            Draft of {labelOf(draft)}, <Time at={draft.savedAt} />
          </a>
        ))}
        {drafts.length > mostOffered && <a href="#/workflows">All drafts</a>}
      </p>
    </Notice>
  );
}
