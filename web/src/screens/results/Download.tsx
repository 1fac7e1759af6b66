import { useState } from "preact/hooks";
import { download } from "../../api/client";
import { useGet } from "../../api/hooks";
import type { Rows, RunSet } from "../../api/types";
import { FormDialog } from "../../components/Dialog";
import { Choice, Choices } from "../../components/Form";
import { Notice, Problem } from "../../components/States";
import { path, withQuery } from "../../lib/location";
import { isLive } from "../../lib/runs";

const formats = {
  xlsx: { label: "Excel workbook", about: "Set steps have a sheet of their own." },
  csv: { label: "CSV", about: "Set steps are in a last row, $set." },
  jsonl: { label: "JSON Lines", about: "Set steps are in a last line, $set." },
  lines: { label: "Output lines", about: "" },
};
type Format = keyof typeof formats;

export function DownloadDialog({ set, onClose }: { set: RunSet; onClose: () => void }) {
  const [format, setFormat] = useState<Format>("xlsx");
  const route = path`/run-sets/${set.id}`;
  const job = useGet<Rows>(`${route}/rows?limit=1`, ({ running }) => running && 2000);
  const isTable = format !== "lines";
  const isPartial = isTable ? job.data?.running : isLive(set);
  const save = () => {
    const mark = isPartial ? "-partial" : "";
    if (!isTable) return download(`${route}/output`, `${set.id}${mark}.jsonl`);
    const stem = set.filename?.replace(/\.\w+$/, "") ?? set.id;
    const query = { format, whole: "true", flat: "true", all_inputs: "true" };
    return download(withQuery(`${route}/output`, query), `${stem}-results${mark}.${format}`);
  };
  const hasSetSteps = set.nodes.some(({ scope }) => scope === "set");
  const about = isTable
    ? `Every row of the whole job, with its inputs and its latest answers. ${hasSetSteps ? formats[format].about : ""}`
    : "This run set's own results as nested JSON, without the inputs.";
  return (
    <FormDialog
      title="Download"
      verb="Save the file"
      disabled={isTable && !job.data}
      act={save}
      onClose={onClose}
    >
      <Choices label="Format" hint={about}>
        {Object.entries(formats).map(([name, { label }]) => (
          <Choice
            key={name}
            type="radio"
            name="format"
            label={label}
            checked={name === format}
            onChange={() => setFormat(name as Format)}
          />
        ))}
      </Choices>
      {isTable && <Problem error={job.error} />}
      {isPartial && (
        <Notice tone="waiting">
          <p>
            <b>It is still running, so the file will be partial,</b> and its name will say so.{" "}
            {isTable
              ? "A row that has no result yet has the status “pending”."
              : "It has the runs that have ended."}
          </p>
        </Notice>
      )}
    </FormDialog>
  );
}
