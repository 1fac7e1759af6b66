import type { Run, RunSet } from "../../api/types";
import { Card, Stat, Stats } from "../../components/Page";
import { Money, Time } from "../../components/Values";
import { duration } from "../../lib/format";
import { isLive } from "../../lib/runs";

export function Clocks({ run, set }: { run: Run; set: RunSet }) {
  return (
    <Card>
      <Stats>
        <Stat label="Cost" note={`${duration(run.execution_seconds)} on a worker`}>
          <Money amount={run.cost_usd} />
        </Stat>
        <Stat label="Execution budget used" note={`of ${set.completion_window}`}>
          {duration(run.budget_consumed_seconds)}
        </Stat>
        <Stat label="Parked" note="the budget stops meanwhile">
          {duration(run.parked_seconds)}
        </Stat>
        <Stat
          label="Wall clock"
          note={
            isLive(run) ? (
              <>
                deadline <Time at={set.expires_at} />
              </>
            ) : (
              `of ${set.completion_window}`
            )
          }
        >
          {duration(run.budget_consumed_seconds + run.parked_seconds)}
        </Stat>
      </Stats>
    </Card>
  );
}
