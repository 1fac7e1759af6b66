import { regularly, useGet } from "../../api/hooks";
import type { RunSet } from "../../api/types";
import { CopyButton } from "../../components/Button";
import { HoldNotice } from "../../components/HoldNotice";
import { Message } from "../../components/Message";
import { Page } from "../../components/Page";
import { RunSetStatus } from "../../components/RunSetStatus";
import { Loaded, Notice } from "../../components/States";
import { Tabs } from "../../components/Tabs";
import { Time } from "../../components/Values";
import { plural } from "../../lib/format";
import { go, here, links, path, useParam } from "../../lib/location";
import { whileLive, workflowLabel } from "../../lib/runs";
import { Results } from "../results/Results";
import { Scores } from "../results/Scores";
import { Actions } from "./Actions";
import { Failures, LeftOut } from "./Failures";
import { Progress } from "./Progress";
import { Runs } from "./Runs";
import { Savings } from "./Savings";
import { Steps } from "./Steps";

function Origin({ set }: { set: RunSet }) {
  return (
    <span class="facts">
      <span>
        <code>{set.id}</code>
        <CopyButton text={set.id} />
      </span>
      {set.filename && <span class="filename">{set.filename}</span>}
      <span>
        Submitted <Time at={set.created_at} />
      </span>
      {set.workflow && <a href={links.workflow(set.workflow, set.workflow_version ?? undefined)}>Workflow</a>}
      {set.asset_bundle && set.asset_version && (
        <a href={links.bundle(set.asset_bundle, set.asset_version)}>
          Assets {set.asset_bundle}@{set.asset_version}
        </a>
      )}
      {set.source_run_set_id && <a href={links.runSet(set.source_run_set_id)}>Source run set</a>}
      {set.set_run && <a href={links.run(set.set_run.id)}>Set run</a>}
    </span>
  );
}

const mostSuccessorsShown = 20;

function Successors({ set: { successors } }: { set: RunSet }) {
  if (successors.length === 0) return null;
  const earlier = successors.length - mostSuccessorsShown;
  return (
    <Notice tone="active">
      <p class="facts">
        Later results are in:
        {successors.slice(-mostSuccessorsShown).map(({ id, kind }) => (
          <a key={id} href={links.runSet(id)}>
            {kind === "continue" ? "Continuation" : "Rerun"} <code>{id}</code>
          </a>
        ))}
        {earlier > 0 && `and ${plural(earlier, "earlier run set")}`}
      </p>
    </Notice>
  );
}

const StepsAndRuns = ({ set }: { set: RunSet }) => (
  <>
    <Steps set={set} />
    <Savings set={set} />
    <Failures set={set} />
    <LeftOut set={set} />
    <Runs set={set} />
  </>
);

/** Whoever submitted a table comes for its answers, so they see those first. */
function Views({ set }: { set: RunSet }) {
  const view = useParam("view") ?? (set.table ? "results" : "steps");
  if (set.content_purged_at) return <StepsAndRuns set={set} />;
  const options = [
    { value: "results", label: "Results" },
    { value: "steps", label: "Steps and runs" },
    ...(set.workflow ? [{ value: "scores", label: "Scores" }] : []),
  ];
  const View = view === "results" ? Results : view === "scores" ? Scores : StepsAndRuns;
  return (
    <>
      <div>
        <Tabs label="View" options={options} value={view} onChange={(to) => go(here({ view: to }))} />
      </div>
      <View set={set} />
    </>
  );
}

export function RunSetScreen({ id }: { id: string }) {
  return (
    <Loaded from={useGet<RunSet>(path`/run-sets/${id}`, (set) => whileLive(set) || regularly())}>
      {(set) => (
        <Page
          title={workflowLabel(set)}
          parents={[{ label: "Run sets", href: "#/run-sets" }]}
          badge={<RunSetStatus set={set} />}
          about={<Origin set={set} />}
          actions={<Actions set={set} />}
        >
          {set.error && (
            <Notice tone="bad">
              <p>
                <Message text={set.error} />
              </p>
            </Notice>
          )}
          {set.content_purged_at && (
            <Notice tone="active">
              <p>
                Its inputs and results were deleted <Time at={set.content_purged_at} />, at the end of their
                retention. Counts and charges stay.
              </p>
            </Notice>
          )}
          <Successors set={set} />
          {set.holds.map((hold) => (
            <HoldNotice
              key={`${hold.node_key ?? ""} ${hold.reason}`}
              hold={hold}
              kind={set.nodes.find(({ node_key }) => node_key === hold.node_key)?.kind}
            />
          ))}
          {!!set.counts.parked && (
            <Notice tone="waiting">
              <p>
                <b>{plural(set.counts.parked, "run")} parked.</b> Answer in the <a href="#/inbox">inbox</a> or
                through the API.
              </p>
            </Notice>
          )}
          <Progress set={set} />
          <Views set={set} />
        </Page>
      )}
    </Loaded>
  );
}
