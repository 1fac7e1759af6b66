import { useState } from "preact/hooks";
import { api, isOutdated, isUnanswered } from "../../api/client";
import { useAction, useGet, useLoad } from "../../api/hooks";
import type { Batch, BatchEstimate, List, RunSet } from "../../api/types";
import { Button } from "../../components/Button";
import { EstimateStats } from "../../components/Estimate";
import { Choice } from "../../components/Form";
import { Card, Stat, Stats } from "../../components/Page";
import { Shortfall } from "../../components/Shortfall";
import { Faults, Loading, Notice, Problem } from "../../components/States";
import { Time } from "../../components/Values";
import { WindowChoice } from "../../components/WindowChoice";
import type { Draft } from "../../lib/drafts";
import { count, plural } from "../../lib/format";
import { go, links, withQuery } from "../../lib/location";
import { pricedVersions, workflowLabel } from "../../lib/runs";
import { useSession } from "../../shell/session";
import { Columns } from "./Columns";
import { SampleCard, TrySample, useSample } from "./Sample";
import type { ReadOptions, Trial, Upload } from "./upload";

/** Whoever lost a reply and began again should see that the first try went through. */
function SubmittedBefore({ filename, runs }: { filename: string; runs?: number }) {
  const found = useGet<List<RunSet>>(withQuery("/run-sets", { search: filename, limit: 10 })).data?.data;
  // A smaller one was a sample.
  const earlier = found?.find((set) => set.filename === filename && set.batch_id && set.total >= (runs ?? 0));
  if (!earlier) return null;
  return (
    <Notice tone="active">
      <p>
        A file of this name <a href={links.runSet(earlier.id)}>was submitted</a>{" "}
        <Time at={earlier.created_at} />.
      </p>
    </Notice>
  );
}

function Price({ estimate }: { estimate: BatchEstimate }) {
  const bases = {
    measured: `on ${plural(estimate.measured_items, "item")}`,
    declared: "by the workflow's author",
    guessed: estimate.table ? "a sample measures it" : "from the prompts' lengths",
  };
  return (
    <Stats>
      <Stat label="Runs" note={workflowLabel(estimate)}>
        {count(estimate.runs)}
      </Stat>
      <EstimateStats estimate={estimate} costLabel="Total cost" />
      <Stat label="The price is" note={bases[estimate.estimate_basis]}>
        {estimate.estimate_basis}
      </Stat>
      {estimate.carried_steps > 0 && (
        <Stat label="Already answered" note="steps, which are free">
          {count(estimate.carried_steps)}
        </Stat>
      )}
    </Stats>
  );
}

function BadItems({ estimate: { invalid_inputs, errors, table } }: { estimate: BatchEstimate }) {
  if (invalid_inputs === 0) return null;
  return (
    <Notice tone="active">
      <p>
        The workflow cannot take {plural(invalid_inputs, table ? "row" : "line")}. Such runs fail, free, and
        the others go ahead.
        {errors.length < invalid_inputs && ` These are the first ${count(errors.length)}.`}
      </p>
      <Faults faults={errors} />
    </Notice>
  );
}

interface Props {
  upload: Upload;
  /** Absent for batch lines. */
  workflow?: string;
  trial: Draft<Trial>;
  /** The request may have been carried out, and only the same one can find out. So nothing in it may change. */
  isLocked: boolean;
  onLock: (isLocked: boolean) => void;
  /** A batch is about to be made from the file. */
  onUse: () => void;
}

export function Order({ upload, workflow, trial, isLocked, onLock, onUse }: Props) {
  const { catalog } = useSession();
  const [window, setWindow] = useState(catalog.windows[0]?.name ?? "");
  const [options, setOptions] = useState<ReadOptions>(trial.value?.options ?? {});
  const [reuse, setReuse] = useState(upload.isTable);
  const { fileId, endpoint } = upload;
  const body = { input_file_id: fileId, endpoint, completion_window: window, reuse, workflow, ...options };

  const sample = useSample(trial.value?.workflow === workflow ? trial.value?.batchId : undefined);
  const [round, setRound] = useState(0);
  const { data: estimate, error } = useLoad(JSON.stringify([round, body, sample.settledId]), (signal) =>
    api.post<BatchEstimate>("/batches/estimate", body, { signal }),
  );

  const action = useAction();
  const submit = async (priced: BatchEstimate) => {
    onUse();
    onLock(true);
    try {
      const request = { ...body, expected: pricedVersions(priced) };
      // An upload is submitted whole only once, so its id serves as the key.
      const batch = await api.post<Batch>("/batches", request, { headers: { "Idempotency-Key": fileId } });
      go(batch.has_run_set ? links.runSet(batch.run_set_id) : links.batch(batch.id));
      trial.set(undefined);
    } catch (refusal) {
      onLock(isUnanswered(refusal));
      if (isOutdated(refusal)) setRound(round + 1);
      throw refusal;
    }
  };
  return (
    <>
      {upload.isTable && (
        <Columns table={estimate?.table} error={error} {...{ options, isLocked }} onChange={setOptions}>
          {estimate && <BadItems estimate={estimate} />}
        </Columns>
      )}
      <SampleCard sample={sample} />
      <Card title="Estimate">
        {estimate && <Price estimate={estimate} />}
        {!estimate && !error && <Loading />}
        <div class="padded stack">
          <Problem error={(upload.isTable ? undefined : error) ?? action.error} />
          {estimate && !upload.isTable && <BadItems estimate={estimate} />}
          {estimate && <SubmittedBefore filename={upload.name} runs={estimate.runs} />}
          {estimate && !isLocked && <Shortfall reservation={estimate.reservation_usd} />}
          <WindowChoice value={window} disabled={isLocked} onChange={setWindow} />
          {(upload.isTable || reuse || estimate?.workflow) && (
            <Choice
              label="Reuse the answers that these items already have, from a sample or an earlier batch"
              checked={reuse}
              disabled={isLocked}
              onChange={({ currentTarget }) => setReuse(currentTarget.checked)}
            />
          )}
          <div class="row">
            <Button
              look="primary"
              disabled={!estimate}
              busy={action.pending}
              onClick={() => estimate && action.run(() => submit(estimate))}
            >
              Submit {estimate && plural(estimate.runs, "run")}
            </Button>
            {workflow && estimate && estimate.runs > 1 && !isLocked && (
              <TrySample
                body={body}
                rows={estimate.runs}
                onUse={onUse}
                onStart={(batchId) => trial.set({ upload, workflow, options, batchId })}
              />
            )}
            {((!estimate && !error) || action.pending) && <span class="muted">Checking the whole file…</span>}
            {catalog.example_prices && <span class="muted">This server uses example prices.</span>}
          </div>
        </div>
      </Card>
    </>
  );
}
