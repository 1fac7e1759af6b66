import { useState } from "preact/hooks";
import { api, isOutdated, isUnanswered } from "../../api/client";
import { useGet, useLoad } from "../../api/hooks";
import type { List, Rerun, RunSet, WorkflowDocument, WorkflowVersion } from "../../api/types";
import { FormDialog } from "../../components/Dialog";
import { Choice, Choices, Labelled } from "../../components/Form";
import { Shortfall } from "../../components/Shortfall";
import { Loading, Notice, Problem } from "../../components/States";
import { toast } from "../../components/Toast";
import { Money } from "../../components/Values";
import { count } from "../../lib/format";
import { go, links, path } from "../../lib/location";

/** "topic (43 of 49), draft (49)": a step can be carried over for some items and run again for others. */
function stepsInWords({ steps }: Rerun, way: "rerun" | "carried"): string {
  const words = steps
    .filter((step) => step[way] > 0)
    .map(({ node_key, ...tally }) => {
      const all = tally.rerun + tally.carried;
      return `${node_key} (${tally[way] < all ? `${count(tally[way])} of ` : ""}${count(all)})`;
    });
  return words.join(", ") || "none";
}

const Quote = ({ quote }: { quote: Rerun }) => (
  <>
    <dl class="pairs">
      <dt>Runs</dt>
      <dd>
        {count(quote.runs)}
        {quote.excluded > 0 && `, without ${count(quote.excluded)} whose input does not fit this version`}
      </dd>
      <dt>Run again</dt>
      <dd>{stepsInWords(quote, "rerun")}</dd>
      <dt>Carried over, free</dt>
      <dd>{stepsInWords(quote, "carried")}</dd>
      <dt>Estimated cost</dt>
      <dd>
        <Money amount={quote.estimated_cost_usd} />
      </dd>
    </dl>
    <Shortfall reservation={quote.reservation_usd} />
  </>
);

export function RerunDialog({
  set,
  workflow,
  onClose,
}: {
  set: RunSet;
  workflow: string;
  onClose: () => void;
}) {
  const versions = useGet<List<WorkflowVersion>>(path`/workflows/${workflow}?limit=100`).data?.data.filter(
    ({ status }) => status === "published",
  );
  const [choice, setChoice] = useState<{ version?: number; from: string[] }>({ from: [] });
  const { version = versions?.[0]?.version, from } = choice;
  const plan = useGet<WorkflowDocument>(version ? path`/workflows/${workflow}/${version}` : null).data?.plan;

  const [isNew, setIsNew] = useState(false);
  const [round, setRound] = useState(0);

  const rerun = (more: object) =>
    api.post<Rerun>(path`/run-sets/${set.id}/rerun`, { version, from, new: isNew, ...more });
  const quote = useLoad(versions ? JSON.stringify([version, from, isNew, round]) : null, () =>
    rerun({ dry_run: true }),
  );
  const exists = quote.data?.existing === true;
  const toggle = (key: string) =>
    setChoice({ version, from: from.includes(key) ? from.filter((other) => other !== key) : [...from, key] });
  const start = async () => {
    try {
      const { workflow_version, asset_version } = quote.data ?? {};
      const made = exists ? quote.data : await rerun({ expected: { workflow_version, asset_version } });
      if (made?.existing) toast("It was rerun like this before: this is that rerun");
      go(links.runSet(made?.run_set_id ?? set.id));
    } catch (error) {
      // If it did start, asking for a new one again would pay for it twice. The next quote finds it.
      if (isUnanswered(error)) setIsNew(false);
      if (isUnanswered(error) || isOutdated(error)) setRound(round + 1);
      throw error;
    }
  };
  return (
    <FormDialog
      title="Rerun these items"
      verb={exists ? "Open that rerun" : "Start the rerun"}
      disabled={!quote.data}
      act={start}
      onClose={onClose}
    >
      <p>Only requests that changed or did not succeed are sent again.</p>
      <Labelled label="Version">
        <select
          value={version}
          onChange={(event) => setChoice({ version: Number(event.currentTarget.value), from: [] })}
        >
          {versions?.map((option) => (
            <option key={option.version} value={option.version}>
              {workflow}@{option.version}
              {option.version === set.workflow_version && " (as it ran)"}
            </option>
          ))}
        </select>
      </Labelled>
      <Choices label="Also run again">
        {plan?.nodes.map(({ key }) => (
          <Choice key={key} label={key} checked={from.includes(key)} onChange={() => toggle(key)} />
        ))}
      </Choices>
      {(exists || isNew) && (
        <Notice tone="active">
          <p>
            This rerun was made before.
            {exists && " Opening it starts nothing, and costs nothing."}
            {exists && isNew && " Another can start once it has ended."}
          </p>
          <Choice label="Start a new one" checked={isNew} onChange={() => setIsNew(!isNew)} />
        </Notice>
      )}
      {quote.data ? (
        !exists && <Quote quote={quote.data} />
      ) : quote.error ? (
        <Problem error={quote.error} />
      ) : (
        <Loading />
      )}
    </FormDialog>
  );
}
