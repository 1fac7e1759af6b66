import type { RunSet } from "../../api/types";
import { Card } from "../../components/Page";
import { Table } from "../../components/Table";
import { Badge } from "../../components/Values";
import { count } from "../../lib/format";
import { here } from "../../lib/location";
import { reasonInWords } from "../../lib/words";

/** Causes first, then the steps that they took with them. A step pruned by its condition is no failure. */
function failuresOf(set: RunSet) {
  return set.nodes
    .flatMap(({ node_key, kind, optional, reasons }) =>
      reasons.map((group) => ({ node_key, kind, optional, ...group })),
    )
    .filter(({ reason }) => !["ok", "guard_false", "upstream_skipped"].includes(reason))
    .sort((a, b) => Number(a.status === "skipped") - Number(b.status === "skipped") || b.runs - a.runs);
}

export function Failures({ set }: { set: RunSet }) {
  const failures = failuresOf(set);
  if (failures.length === 0) return null;
  return (
    <Card title="Failures">
      <Table
        rows={failures}
        href={({ node_key, reason }) =>
          here({ node_key, reason, status: null, custom_id: null, after: null })
        }
        columns={[
          {
            title: "Step",
            cell: ({ node_key, optional }) => (optional ? `${node_key} (optional)` : node_key),
          },
          { title: "Status", cell: ({ status }) => <Badge status={status} /> },
          {
            title: "Reason",
            cell: ({ reason, kind }) => (
              <>
                {reasonInWords(reason, kind)} <code class="muted">{reason}</code>
              </>
            ),
          },
          { title: "Runs", end: true, cell: ({ runs }) => count(runs) },
        ]}
      />
    </Card>
  );
}

/** Elements that failed in a step that goes on without them. */
export function LeftOut({ set }: { set: RunSet }) {
  const groups = set.nodes.flatMap(({ node_key, kind, left_out }) =>
    left_out.map((group) => ({ node_key, kind, ...group })),
  );
  if (groups.length === 0) return null;
  return (
    <Card title="Left out of lists">
      <Table
        rows={groups}
        columns={[
          { title: "Step", cell: ({ node_key }) => node_key },
          { title: "Reason", cell: ({ reason, kind }) => reasonInWords(reason, kind) },
          { title: "Elements", end: true, cell: ({ elements }) => count(elements) },
        ]}
      />
    </Card>
  );
}
