import type { Run, RunStep } from "../../api/types";
import { Card } from "../../components/Page";
import { Table } from "../../components/Table";
import { Badge, Money, toneOf } from "../../components/Values";
import { duration } from "../../lib/format";
import { here } from "../../lib/location";
import { stepTags } from "../../lib/runs";

/** In milliseconds since 1970. A step that was carried over took no time in this run. */
function spanOf({ started_at, ended_at, inherited_from_run_id }: RunStep) {
  if (!started_at || inherited_from_run_id) return undefined;
  return { start: Date.parse(started_at), end: ended_at ? Date.parse(ended_at) : Date.now() };
}

export function Timeline({ run, selected }: { run: Run; selected?: RunStep }) {
  const rows = run.nodes.map((step) => ({ step, span: spanOf(step) }));
  const spans = rows.flatMap(({ span }) => span ?? []);
  const first = Math.min(...spans.map(({ start }) => start));
  const length = Math.max(...spans.map(({ end }) => end - first), 1);
  const share = (milliseconds: number) => `${(100 * milliseconds) / length}%`;
  return (
    <Card title="Timeline">
      <Table
        rows={rows}
        href={({ step }) => here({ step: step.node_key, after: null })}
        current={({ step }) => step === selected}
        columns={[
          {
            title: "Step",
            cell: ({ step }) => (
              <>
                {step.node_key}{" "}
                <small>
                  {step.kind === "value" && "value "}
                  {stepTags(step)}
                </small>
              </>
            ),
          },
          { title: "Status", cell: ({ step }) => <Badge status={step.status} /> },
          {
            title: "When",
            cell: ({ step, span }) =>
              span ? (
                <span class="track">
                  <i
                    data-tone={toneOf(step.status)}
                    style={{ marginLeft: share(span.start - first), width: share(span.end - span.start) }}
                  />
                </span>
              ) : (
                <span class="muted">
                  {step.inherited_from_run_id ? "carried over" : <code>{step.terminal_reason}</code>}
                </span>
              ),
          },
          {
            title: "Took",
            end: true,
            cell: ({ span }) => (span ? duration((span.end - span.start) / 1000) : "–"),
          },
          { title: "Cost", end: true, cell: ({ step }) => <Money amount={step.cost_usd} /> },
        ]}
      />
    </Card>
  );
}
