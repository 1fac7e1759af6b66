import type { RunSet } from "../../api/types";
import { Card } from "../../components/Page";
import { Table } from "../../components/Table";
import { Money } from "../../components/Values";
import { count, plural, share } from "../../lib/format";
import { type Cost, nanos } from "../../lib/money";

interface Saving {
  way: "reuse" | "shortcuts" | "provider batches";
  title: string;
  how: string;
  saved: Cost;
}

/** Only the ways that this run set used. A shortcut's saving is an estimate, from the rows that it asked. */
export function savingsOf(set: RunSet): Saving[] {
  const savings: Saving[] = [];
  if (set.reused > 0) {
    const how = `${plural(set.reused, "answer")} did not have to be bought again.`;
    savings.push({ way: "reuse", title: "Reuse", how, saved: set.saved_usd });
  }
  for (const { node_key, shortcut } of set.nodes) {
    if (!shortcut?.learned) continue;
    const { learned, asked, agreement_at_least, confidence, rare_labels } = shortcut;
    // Rounded down, since it is a promise.
    const agreement = share(Math.floor(1000 * Number(agreement_at_least) + 1e-9) / 1000);
    const how =
      `It asked the model about ${plural(asked, "row")} and learned ${count(learned)}. At least ${agreement} ` +
      `of all are what the model would say, with ${share(confidence)} confidence. The saving is an estimate.` +
      (rare_labels.length > 0 ? ` It may miss these rare labels: ${rare_labels.join(", ")}.` : "");
    savings.push({ way: "shortcuts", title: `Shortcut of ${node_key}`, how, saved: shortcut.saved_usd });
  }
  if (nanos(set.provider_batch_saved_usd ?? 0) > 0n) {
    const how = "Calls ran in the provider's batches, below the price of direct calls.";
    savings.push({
      way: "provider batches",
      title: "Provider batches",
      how,
      saved: set.provider_batch_saved_usd,
    });
  }
  return savings;
}

export function Savings({ set }: { set: RunSet }) {
  const savings = savingsOf(set);
  if (savings.length === 0) return null;
  return (
    <Card title="Savings">
      <Table
        rows={savings}
        columns={[
          { title: "By", cell: ({ title }) => <b>{title}</b> },
          { title: "Saved", end: true, cell: ({ saved }) => <Money amount={saved} /> },
          { title: "How", cell: ({ how }) => <span class="prose">{how}</span> },
        ]}
      />
    </Card>
  );
}
