import { useRef } from "preact/hooks";
import { useGet } from "../../api/hooks";
import type { Run, RunSet } from "../../api/types";
import { CopyButton } from "../../components/Button";
import { Card, Page } from "../../components/Page";
import { Cancel, Continue } from "../../components/RunActions";
import { Loaded, Notice } from "../../components/States";
import { Members } from "../../components/Text";
import { Badge } from "../../components/Values";
import { links, path, useParam } from "../../lib/location";
import { isLive, whileLive, workflowLabel } from "../../lib/runs";
import { Clocks } from "./Clocks";
import { Step } from "./Step";
import { Timeline } from "./Timeline";

function Actions({ run, set }: { run: Run; set: RunSet }) {
  const route = path`/runs/${run.id}`;
  if (isLive(run)) return <Cancel route={route} noun="run" />;
  if (run.status === "succeeded" || set.content_purged_at) return null;
  const rejected = run.nodes.filter(({ terminal_reason }) => terminal_reason === "invalid_output");
  return (
    <Continue
      route={route}
      window={set.completion_window}
      rejectedSteps={rejected.map(({ node_key }) => node_key)}
    />
  );
}

/** The step in the link, or else one that needs attention, which stays in view once it has had it. */
function useShownStep({ nodes }: Run) {
  const notable = useRef<string>(undefined);
  notable.current ??= nodes.find(({ status }) => status === "failed" || status === "parked")?.node_key;
  const key = useParam("step") ?? notable.current;
  return nodes.find(({ node_key }) => node_key === key) ?? nodes[0];
}

function RunPage({ run, set }: { run: Run; set: RunSet }) {
  const step = useShownStep(run);
  return (
    <Page
      title={run.custom_id ?? run.id}
      badge={<Badge status={run.status} />}
      actions={<Actions run={run} set={set} />}
      parents={[
        { label: "Run sets", href: "#/run-sets" },
        { label: workflowLabel(set), href: links.runSet(set.id) },
      ]}
      about={
        <span class="facts">
          <span>
            <code>{run.id}</code>
            <CopyButton text={run.id} />
          </span>
          {run.outcome && <code>{run.outcome}</code>}
        </span>
      }
    >
      {run.error && <Notice tone="bad">{run.error}</Notice>}
      <Clocks run={run} set={set} />
      <Timeline run={run} selected={step} />
      {step && <Step key={step.node_key} run={run} step={step} />}
      {run.input !== null && (
        <Card title="Input" padded>
          <Members label="Item" value={run.input} />
        </Card>
      )}
    </Page>
  );
}

export function RunScreen({ id }: { id: string }) {
  const run = useGet<Run>(path`/runs/${id}`, whileLive);
  const set = useGet<RunSet>(run.data ? path`/run-sets/${run.data.run_set_id}` : null);
  const data = run.data && set.data && { run: run.data, set: set.data };
  return <Loaded from={{ data, error: run.error ?? set.error }}>{(both) => <RunPage {...both} />}</Loaded>;
}
