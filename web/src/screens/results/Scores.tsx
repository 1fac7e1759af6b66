import { api } from "../../api/client";
import { useGet, useLoad } from "../../api/hooks";
import type { Evaluation, List, Rows, RunSet } from "../../api/types";
import { Select } from "../../components/Form";
import { Card } from "../../components/Page";
import { Empty, Loaded, Loading, Problem } from "../../components/States";
import { relativeTime } from "../../lib/format";
import { go, here, path, useParam } from "../../lib/location";
import { isLive, workflowLabel } from "../../lib/runs";
import { ScoreReport } from "./ScoreReport";

/** STEP or STEP.FIELD. A step's fields are known from the columns of the first rows. */
function outputsOf({ nodes }: RunSet, { columns }: Rows): string[] {
  const answers = columns.filter(({ kind }) => kind === "answer").map(({ name }) => name);
  return nodes
    .filter(({ scope }) => scope === "item")
    .flatMap(({ node_key, shortcut }) => {
      const isField = (name: string) =>
        name.startsWith(`${node_key}.`) && !(shortcut && name === `${node_key}.source`);
      return answers.some(isField) ? answers.filter(isField) : [node_key];
    });
}

/** The recent run sets that may have the same items. The server checks that they do. */
function useComparable(set: RunSet, items: number): RunSet[] {
  const recent = useGet<List<RunSet>>("/run-sets?limit=100").data?.data ?? [];
  const isComparable = (other: RunSet) =>
    other.workflow && other.total === items && !isLive(other) && !other.content_purged_at;
  return recent.filter((other) => other.id !== set.id && isComparable(other) && (other.table || !set.table));
}

/** In place of a label column: the output is a number or a boolean, and its mean is the score. */
const meanOnly = "(its mean)";

function Scoring({ set, job }: { set: RunSet; job: Rows }) {
  const outputs = outputsOf(set, job);
  const output = useParam("output") ?? outputs[0] ?? "";
  const [label, against] = [useParam("label"), useParam("against")];
  const others = useComparable(set, job.items);
  const describe = (id: string) => {
    const other = others.find((one) => one.id === id);
    return other ? `${workflowLabel(other)} · ${relativeTime(other.created_at)} · ${id}` : id;
  };
  const question = label === meanOnly ? { score: [output] } : { expect: { [output]: label } };
  // The report compares each later run set with the first.
  const body = { run_sets: against ? [against, set.id] : [set.id], ...question };
  const { data, error } = useLoad(label ? JSON.stringify(body) : null, (signal) =>
    api.post<Evaluation>("/evaluations", body, { signal }),
  );
  return (
    <>
      <Card title="Scores">
        <div class="padded stack">
          <div class="fields">
            <Select
              label="Answer"
              options={outputs}
              value={output}
              onChoose={(to) => go(here({ output: to }))}
            />
            <Select
              label="Label column"
              none="Choose one"
              options={[...new Set(set.table?.columns.filter(Boolean)), meanOnly]}
              value={label}
              onChoose={(to) => go(here({ label: to }))}
            />
            <Select
              label="Compare with"
              none="No other run set"
              options={[...new Set([...others.map(({ id }) => id), ...(against ? [against] : [])])]}
              describe={describe}
              value={against}
              onChoose={(to) => go(here({ against: to }))}
            />
          </div>
          {!label && (
            <p class="muted">
              {set.table
                ? "Choose the column of your table that has the right answers. Scoring costs nothing."
                : "This job came as batch lines, so it has no labels. A number or a boolean can be scored by its mean."}
            </p>
          )}
          <Problem error={error} />
        </div>
        {label && !data && !error && <Loading />}
      </Card>
      {data && <ScoreReport report={data} />}
    </>
  );
}

export function Scores({ set }: { set: RunSet }) {
  const job = useGet<Rows>(path`/run-sets/${set.id}/rows?limit=100`, ({ running }) => running && 3000);
  return (
    <Loaded from={job}>
      {(rows) =>
        rows.running ? (
          <Empty icon="clock" title="Scores come once the job has ended" />
        ) : (
          <Scoring set={set} job={rows} />
        )
      }
    </Loaded>
  );
}
