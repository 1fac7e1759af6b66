import { download } from "../../api/client";
import type { RunSet, StepTotals } from "../../api/types";
import { ActionButton } from "../../components/Button";
import { Graph } from "../../components/Graph";
import { Card } from "../../components/Page";
import { type Column, Table } from "../../components/Table";
import { Bar, Legend, Money } from "../../components/Values";
import { count, percent } from "../../lib/format";
import { path } from "../../lib/location";
import { stepTags } from "../../lib/runs";

const box = { width: 204, height: 96 };

const tokens = (value: number) => (value > 0 ? count(value) : "–");

export function Steps({ set }: { set: RunSet }) {
  const isHeld = (step: string) => set.holds.some(({ node_key }) => node_key === step);
  const steps = set.nodes.map(({ node_key, kind, scope, upstream, counts, ...traits }) => ({
    key: node_key,
    kind,
    upstream,
    tag: stepTags({ scope, ...traits }),
    body: (
      <>
        <Bar counts={counts} total={scope === "set" ? 1 : set.total} />
        <Legend counts={{ ...counts, [isHeld(node_key) ? "held" : "queued"]: counts.ready }} />
      </>
    ),
  }));
  const columns: Column<StepTotals>[] = [
    { title: "Step", cell: (step) => <b>{step.node_key}</b> },
    { title: "Attempts", end: true, cell: (step) => count(step.attempts) },
    { title: "Prompt tokens", end: true, cell: (step) => tokens(step.input_tokens) },
    { title: "Cached", end: true, cell: (step) => percent(step.cached_tokens, step.input_tokens) },
    { title: "Answer tokens", end: true, cell: (step) => tokens(step.output_tokens) },
    { title: "Cost", end: true, cell: (step) => <Money amount={step.cost_usd} /> },
  ];
  const downloadOutput = ({ node_key }: StepTotals) =>
    !set.content_purged_at && (
      <ActionButton
        look="quiet"
        icon="download"
        aria-label={`Download the output of ${node_key}`}
        act={() =>
          download(path`/run-sets/${set.id}/nodes/${node_key}/output.jsonl`, `${set.id}-${node_key}.jsonl`)
        }
      >
        Output
      </ActionButton>
    );
  return (
    <Card title="Steps">
      <Graph steps={steps} direction="LR" box={box} />
      <Table rows={set.nodes} columns={columns} actions={downloadOutput} />
    </Card>
  );
}
