import type { Parked } from "../api/types";
import { AnswerForm } from "../components/AnswerForm";
import { Card, Page } from "../components/Page";
import { Empty } from "../components/States";
import { RemotePages } from "../components/Table";
import { links } from "../lib/location";

function ParkedStep({ step }: { step: Parked }) {
  const origin = (
    <span class="facts">
      <a href={links.runSet(step.run_set_id)}>{step.workflow}</a>
      <a href={links.run(step.run_id, step.node_key)}>Open the run</a>
    </span>
  );
  return (
    <Card title={`${step.custom_id} · ${step.node_key}`} actions={origin} padded>
      <AnswerForm question={step} />
    </Card>
  );
}

const nothingParked = (
  <Card>
    <Empty icon="inbox" title="Nothing is waiting for you">
      <p>
        A run that reaches an <code>external</code> step parks here until somebody answers it.
      </p>
    </Empty>
  </Card>
);

export function InboxScreen() {
  return (
    <Page title="Inbox" about="Parked steps. Each run goes on as soon as its step is answered.">
      <RemotePages<Parked> route="/parked">
        {(steps) =>
          steps.length ? steps.map((step) => <ParkedStep key={step.id} step={step} />) : nothingParked
        }
      </RemotePages>
    </Page>
  );
}
