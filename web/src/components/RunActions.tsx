// Cancel and continue, which apply alike to a run set and to one run.

import { useState } from "preact/hooks";
import { api } from "../api/client";
import { useLoad } from "../api/hooks";
import type { Continuation } from "../api/types";
import { count, plural } from "../lib/format";
import { go, links } from "../lib/location";
import { Ask, FormDialog, Opener } from "./Dialog";
import { Shortfall } from "./Shortfall";
import { Loading, Notice, Problem } from "./States";
import { toast } from "./Toast";
import { Money } from "./Values";
import { WindowChoice } from "./WindowChoice";

export function Cancel({ route, noun }: { route: string; noun: string }) {
  return (
    <Ask
      label="Cancel"
      title={`Cancel this ${noun}?`}
      verb={`Cancel the ${noun}`}
      danger
      act={() => api.post(`${route}/cancel`)}
    >
      <p>
        Nothing new starts, and parked steps end. Finished steps are kept, and you can continue later without
        paying for them again.
      </p>
    </Ask>
  );
}

interface ContinueProps {
  route: string;
  window: string;
  rejectedSteps: string[];
}

const Quote = ({ quote }: { quote: Continuation }) => (
  <>
    <dl class="pairs">
      <dt>Runs</dt>
      <dd>{count(quote.runs)}</dd>
      <dt>Run again</dt>
      <dd>{plural(quote.rerunning_nodes, "step")}</dd>
      <dt>Carried over, free</dt>
      <dd>{plural(quote.inherited_nodes, "step")}</dd>
      <dt>Estimated cost</dt>
      <dd>
        <Money amount={quote.estimated_cost_usd === undefined ? 0 : quote.estimated_cost_usd} />
      </dd>
    </dl>
    <Shortfall reservation={quote.reservation_usd} />
  </>
);

function ContinueDialog({ route, window, rejectedSteps, onClose }: ContinueProps & { onClose: () => void }) {
  const [completion_window, setWindow] = useState(window);
  const ask = (dry_run: boolean) =>
    api.post<Continuation>(`${route}/continue`, { completion_window, dry_run });
  const { data: quote, error } = useLoad(completion_window, () => ask(true));
  const start = async () => {
    const made = await ask(false);
    toast(
      made.existing
        ? "It was continued before: this is that continuation"
        : `Continuing ${plural(made.runs, "run")}, with ${plural(made.inherited_nodes, "step")} carried over`,
    );
    go(links.runSet(made.run_set_id ?? ""));
  };
  if (quote?.existing) {
    return (
      <FormDialog title="Continued already" verb="Open that continuation" act={start} onClose={onClose}>
        <p>An item is continued once, so nothing new starts. To try once more, continue the continuation.</p>
      </FormDialog>
    );
  }
  return (
    <FormDialog
      title={quote ? `Continue ${plural(quote.runs, "run")}` : "Continue"}
      verb="Start the continuation"
      disabled={!quote}
      act={start}
      onClose={onClose}
    >
      <p>A new run set takes up what did not succeed, on the same workflow and assets.</p>
      {rejectedSteps.length > 0 && (
        <Notice tone="active">
          <p>
            Every answer was rejected at <b>{rejectedSteps.join(", ")}</b>. The same prompt is likely to be
            rejected, and charged, again; a rerun on a corrected version may serve better.
          </p>
        </Notice>
      )}
      <WindowChoice value={completion_window} onChange={setWindow} />
      {quote ? <Quote quote={quote} /> : error ? <Problem error={error} /> : <Loading />}
    </FormDialog>
  );
}

export const Continue = (props: ContinueProps) => (
  <Opener label="Continue" look="primary">
    {(close) => <ContinueDialog {...props} onClose={close} />}
  </Opener>
);
