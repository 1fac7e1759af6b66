import type { RunSet } from "../api/types";
import { Badge } from "./Values";

/** A run set is "running" until it ends, so this also says what it waits for. */
export function RunSetStatus({ set: { status, holds, counts } }: { set: RunSet }) {
  return (
    <span class="row">
      <Badge status={status} />
      {holds.length > 0 && <Badge status="held" />}
      {!!counts.parked && <Badge status="parked" />}
    </span>
  );
}
