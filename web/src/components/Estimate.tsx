import type { Estimate } from "../api/types";
import { duration } from "../lib/format";
import { Stat } from "./Page";
import { Money } from "./Values";

export function EstimateStats({ estimate, costLabel }: { estimate: Estimate; costLabel: string }) {
  return (
    <>
      <Stat
        label={`${costLabel}, p50`}
        note={
          <>
            p95 <Money amount={estimate.est_cost_p95_usd} />
          </>
        }
      >
        <Money amount={estimate.est_cost_p50_usd} />
      </Stat>
      <Stat label="Time per item, p50" note={`p95 ${duration(estimate.p95_duration_seconds)}`}>
        {duration(estimate.p50_duration_seconds)}
      </Stat>
    </>
  );
}
