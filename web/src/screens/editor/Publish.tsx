import { useState } from "preact/hooks";
import { api, isOutdated } from "../../api/client";
import { useLoad } from "../../api/hooks";
import type { Publication, WorkflowDocument, WorkflowVersion } from "../../api/types";
import { FormDialog } from "../../components/Dialog";
import { MissingAssets } from "../../components/MissingAssets";
import { Loading, Notice, Problem } from "../../components/States";
import { Overtaken } from "../../components/Versions";
import { CodeView } from "../../editor/Code";
import { links, path } from "../../lib/location";
import type { Origin } from "./drafts";

/** What publishing would do. */
interface Rehearsal extends Publication {
  /** What it would replace: the version in use, or the newest when all are retired. */
  before?: WorkflowDocument;
}

async function rehearse(document: string): Promise<Rehearsal> {
  const publication = await api.post<Publication>("/workflows?dry_run=true", { document });
  const { name, version } = publication.version;
  if (!publication.created || version === 1) return publication;
  return { ...publication, before: await api.get<WorkflowDocument>(path`/workflows/${name}/latest`) };
}

function Preview({ rehearsal: { created, version, before }, text }: { rehearsal: Rehearsal; text: string }) {
  if (!created) {
    return (
      <p>
        Nothing has changed since version {version.version}, comments and layout aside.
        {version.status === "retired" && " That version is retired: restore it to use it again."}
      </p>
    );
  }
  if (!before)
    return (
      <p>This is the first version. It never changes once it is published; an edit makes the next one.</p>
    );
  return (
    <>
      <p>
        What changes since version {before.version}. Batches under way keep the version that they began on.
      </p>
      <div class="card">
        <CodeView label="Changes" text={text} before={before.document} />
      </div>
    </>
  );
}

const NameTaken = ({ name }: { name: string }) => (
  <Notice tone="bad">
    <p>
      There is already a workflow named <a href={links.workflow(name)}>{name}</a>. Give this one another{" "}
      <code>name</code>, or edit that one.
    </p>
  </Notice>
);

interface Props {
  text: string;
  /** The version that the text began from, unless the workflow is new. */
  from?: Origin;
  onPublished: (version: WorkflowVersion) => void;
  onClose: () => void;
}

export function PublishDialog({ text, from, onPublished, onClose }: Props) {
  const [round, setRound] = useState(0);
  const { data, error } = useLoad(`${round} ${text}`, () => rehearse(text));
  const [replaced, setReplaced] = useState<number>();

  const before = data?.before;
  const isNameTaken = before !== undefined && before.name !== from?.name;
  const inUse = before?.status === "published" && !isNameTaken ? before.version : undefined;
  const isOvertaken = from !== undefined && inUse !== undefined && inUse !== from.version;

  const publish = async () => {
    const route = `/workflows?expected_version=${(data?.version.version ?? 1) - 1}`;
    try {
      onPublished((await api.post<Publication>(route, { document: text })).version);
    } catch (refusal) {
      if (isOutdated(refusal)) setRound(round + 1);
      throw refusal;
    }
  };
  return (
    <FormDialog
      wide
      title={
        data?.created && !isNameTaken ? `Publish ${data.version.name}@${data.version.version}` : "Publish"
      }
      verb="Publish this version"
      disabled={!data?.created || isNameTaken || (isOvertaken && replaced !== inUse)}
      act={publish}
      onClose={onClose}
    >
      {isOvertaken && (
        <Overtaken
          base={from.version}
          inUse={inUse}
          isAccepted={replaced === inUse}
          onChange={(isAccepted) => setReplaced(isAccepted ? inUse : undefined)}
        />
      )}
      {isNameTaken && <NameTaken name={before.name} />}
      {data && !isNameTaken && (
        <>
          <Preview rehearsal={data} text={text} />
          <MissingAssets missing={data.missing_assets} />
        </>
      )}
      {!data && (error ? <Problem error={error} /> : <Loading />)}
    </FormDialog>
  );
}
