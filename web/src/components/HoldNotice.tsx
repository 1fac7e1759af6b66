import type { Hold, StepKind } from "../api/types";
import { fullTime, plural } from "../lib/format";
import { holdInWords } from "../lib/words";
import { Message } from "./Message";
import { Notice } from "./States";
import { Time } from "./Values";

/** `kind` is that of the step that is held. */
export function HoldNotice({ hold, kind }: { hold: Hold; kind?: StepKind }) {
  const { node_key, reason, runs, latest_start, detail } = hold;
  return (
    <Notice tone="waiting">
      <p>
        <b>
          {runs === undefined ? "Held" : `${plural(runs, "run")} held`}
          {node_key && ` at ${node_key}`}.
        </b>{" "}
        {holdInWords(reason, kind)}
      </p>
      {latest_start && (
        <p>
          It is not stuck: it starts <Time at={latest_start} /> at the latest ({fullTime(latest_start)}), in
          time for the deadline.
        </p>
      )}
      {detail && (
        <p class="muted">
          <Message text={detail} />
        </p>
      )}
    </Notice>
  );
}
