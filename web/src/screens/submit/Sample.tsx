import { useState } from "preact/hooks";
import { api, isOutdated } from "../../api/client";
import { useGet, useLoad } from "../../api/hooks";
import { postOnce } from "../../api/once";
import type { Batch, BatchEstimate, Rows, RunSet } from "../../api/types";
import { FormDialog, Opener } from "../../components/Dialog";
import { Field } from "../../components/Form";
import { HoldNotice } from "../../components/HoldNotice";
import { Card } from "../../components/Page";
import { RunSetStatus } from "../../components/RunSetStatus";
import { Shortfall } from "../../components/Shortfall";
import { Loaded, Problem } from "../../components/States";
import { Money } from "../../components/Values";
import { count, plural } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { links, path } from "../../lib/location";
import { endedRuns, isLive, pricedVersions, whileLive, workflowLabel } from "../../lib/runs";
import { Grid } from "../results/Grid";
import { CheckState, useBatch } from "./Check";

const usualSize = 20;
const rowsShown = 8;

interface TryProps {
  /** The request for the whole table. */
  body: object;
  rows: number;
  onUse: () => void;
  onStart: (batchId: string) => void;
}

function SampleDialog({ body, rows, onUse, onStart, onClose }: TryProps & { onClose: () => void }) {
  const [typed, setTyped] = useState(String(Math.min(usualSize, Math.ceil(rows / 2))));
  const [round, setRound] = useState(0);
  const size = useSettled(typed, 300);
  const request = { ...body, sample: Number(size) };
  const { data: estimate, error } = useLoad(size === typed && size ? `${round} ${size}` : null, (signal) =>
    api.post<BatchEstimate>("/batches/estimate", request, { signal }),
  );
  const start = async () => {
    if (!estimate) return;
    onUse();
    try {
      onStart((await postOnce<Batch>("/batches", { ...request, expected: pricedVersions(estimate) })).id);
    } catch (refusal) {
      if (isOutdated(refusal)) setRound(round + 1);
      throw refusal;
    }
  };
  return (
    <FormDialog title="Try a sample" verb="Run the sample" disabled={!estimate} act={start} onClose={onClose}>
      <p>Rows taken at random show what the answers look like, and measure the price of the rest.</p>
      <Field
        label="Rows"
        type="number"
        min={1}
        max={rows}
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
      <Problem error={error} />
      <dl class="pairs">
        <dt>Estimated cost</dt>
        <dd>{estimate ? <Money amount={estimate.est_cost_p50_usd} /> : "…"}</dd>
      </dl>
      {estimate && <Shortfall reservation={estimate.reservation_usd} />}
    </FormDialog>
  );
}

export const TrySample = (props: TryProps) => (
  <Opener label="Try a sample">{(close) => <SampleDialog {...props} onClose={close} />}</Opener>
);

export function useSample(batchId?: string) {
  const batch = useBatch(batchId).data;
  const set = useGet<RunSet>(batch?.has_run_set ? path`/run-sets/${batch.run_set_id}` : null, whileLive).data;
  // Parked runs may wait for days, and what they have bought already measures the price.
  const isSettled = set && !set.counts.running && !set.counts.held;
  return { batch, set, settledId: isSettled ? set.id : undefined };
}

function Answers({ set }: { set: RunSet }) {
  const route = path`/run-sets/${set.id}/rows?limit=${rowsShown}`;
  const stretch = useGet<Rows>(route, undefined, endedRuns(set));
  return <Loaded from={stretch}>{({ columns, rows }) => <Grid columns={columns} rows={rows} />}</Loaded>;
}

export function SampleCard({ sample: { batch, set } }: { sample: ReturnType<typeof useSample> }) {
  if (!batch) return null;
  if (!set) {
    return (
      <Card title="Sample" padded>
        <CheckState batch={batch} />
      </Card>
    );
  }
  const facts = (
    <>
      <RunSetStatus set={set} />
      <span class="muted">
        {workflowLabel(set)} on {count(endedRuns(set))} of {plural(set.total, "row")}, for{" "}
        <Money amount={set.cost_usd} />
      </span>
      <a href={links.runSet(set.id)}>Open the sample</a>
    </>
  );
  return (
    <Card title="Sample" actions={facts}>
      {isLive(set) && (
        <div class="padded stack">
          {set.holds.map((hold) => (
            <HoldNotice key={`${hold.node_key ?? ""} ${hold.reason}`} hold={hold} />
          ))}
          <p class="muted">If you submit now, answers that the sample has yet to get may be bought twice.</p>
        </div>
      )}
      <Answers set={set} />
    </Card>
  );
}
