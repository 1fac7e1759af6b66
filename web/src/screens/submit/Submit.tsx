import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../../api/client";
import { useGet, useLoad } from "../../api/hooks";
import type { List, WorkflowDocument, WorkflowName } from "../../api/types";
import { DropZone } from "../../components/DropZone";
import { Select } from "../../components/Form";
import { Card, Page } from "../../components/Page";
import { Notice, Problem } from "../../components/States";
import { TextBlock } from "../../components/Text";
import { Bar } from "../../components/Values";
import { useDraft } from "../../lib/drafts";
import { bytes } from "../../lib/format";
import { here, path, replace, useParam } from "../../lib/location";
import { useSession } from "../../shell/session";
import { Order } from "./Order";
import { type Trial, type Upload, uploadFile } from "./upload";

function Uploading({ file, onDone }: { file: File; onDone: (upload: Upload) => void }) {
  const [sent, setSent] = useState(0);
  const { error } = useLoad("once", async (signal) => onDone(await uploadFile(file, signal, setSent)));
  if (error) return <Problem error={error} />;
  return (
    <Card title="Uploading" padded>
      <Bar counts={{ running: sent }} total={file.size} />
    </Card>
  );
}

function Format({ workflow = "my-workflow", inputs }: { workflow?: string; inputs: string[] }) {
  const input = Object.fromEntries((inputs.length > 0 ? inputs : ["text"]).map((name) => [name, "…"]));
  return (
    <Card title="What the file holds" padded>
      <p>
        A table with a header and a row for each item: <code>.xlsx</code>, CSV, TSV, a JSON array or JSON
        Lines. Its columns are matched to the workflow's inputs by name
        {inputs.length > 0 && ` (${inputs.join(", ")})`}, and the others come back beside the answers.
      </p>
      <TextBlock
        label="Or batch lines, which name their workflow. OpenAI's work too"
        value={JSON.stringify({ custom_id: "item-1", otium: { workflow, input } })}
      />
    </Card>
  );
}

/** The workflow in the address, as NAME or NAME@VERSION, or else the account's only one. */
function useWorkflowChoice(fallback?: string) {
  const listed = useGet<List<WorkflowName>>("/workflows?limit=1000").data?.data;
  const names = listed?.filter(({ version_in_use }) => version_in_use !== null).map(({ name }) => name);
  const chosen = useParam("workflow") ?? fallback ?? (names?.length === 1 ? names[0] : undefined);
  const [name, version = "latest"] = chosen?.split("@") ?? [];
  const plan = useGet<WorkflowDocument>(name ? path`/workflows/${name}/${version}` : null).data?.plan;
  return { names, chosen, plan };
}

/** Gives the function that keeps the file. One that was only looked at is not left on the server. */
function useRemovalOf(fileId: string | undefined, isKept: boolean) {
  const kept = useRef(new Set<string | undefined>()).current;
  if (isKept) kept.add(fileId);
  useEffect(
    () => () => {
      if (fileId && !kept.has(fileId))
        api.delete(path`/files/${fileId}`).catch(() => "Retention removes it.");
    },
    [fileId, kept],
  );
  return () => void kept.add(fileId);
}

export function SubmitScreen() {
  const trial = useDraft<Trial>(sessionStorage, `otium.trial ${useSession().account.id}`);
  const [dropped, setDropped] = useState<{ file: File; serial: number }>();
  const [upload, setUpload] = useState(trial.value?.upload);
  const [isLocked, setLocked] = useState(false);
  const keepFile = useRemovalOf(upload?.fileId, !!trial.value);
  const { names, chosen, plan } = useWorkflowChoice(trial.value?.workflow);
  const readsFiles = !!plan?.input_files.length;
  const shown = upload ?? dropped?.file;

  const take = (file: File) => {
    trial.set(undefined);
    setUpload(undefined);
    setLocked(false);
    setDropped({ file, serial: (dropped?.serial ?? 0) + 1 });
  };
  return (
    <Page title="Submit a batch" about="The whole file is checked and priced before anything is spent.">
      {upload?.isTable !== false && (
        <div class="fields">
          <Select
            label="Workflow"
            none="Choose one"
            options={[...new Set([...(names ?? []), ...(chosen ? [chosen] : [])])]}
            value={chosen}
            disabled={isLocked}
            onChoose={(workflow) => replace(here({ workflow }))}
            hint={names?.length === 0 && <a href="#/editor">Write your first workflow</a>}
          />
        </div>
      )}
      {readsFiles && upload?.isTable !== false && (
        <Notice tone="bad">
          <p>
            This workflow reads files from your computer, which only the command line can send:{" "}
            <code>otiumctl batch submit FOLDER --workflow {chosen}</code>
          </p>
        </Notice>
      )}
      <DropZone label="Batch file" onFile={take}>
        <b class="filename">{shown?.name ?? "Drop a spreadsheet or a file of batch lines here"}</b>
        <span class="muted">
          {shown ? `${bytes(shown.size)} · drop or choose another to replace it` : "or click to choose one"}
        </span>
      </DropZone>
      {!shown && <Format workflow={chosen} inputs={Object.keys(plan?.input_schema?.properties ?? {})} />}
      {!upload && dropped && <Uploading key={dropped.serial} file={dropped.file} onDone={setUpload} />}
      {upload?.isTable && !chosen && (
        <Notice tone="active">
          <p>Choose the workflow to run on each row.</p>
        </Notice>
      )}
      {upload && (!upload.isTable || (chosen && !readsFiles)) && (
        <Order
          key={upload.fileId}
          upload={upload}
          workflow={upload.isTable ? chosen : undefined}
          trial={trial}
          isLocked={isLocked}
          onLock={setLocked}
          onUse={keepFile}
        />
      )}
    </Page>
  );
}
