import type { RunSet, Tokens } from "../../api/types";
import { Card, Stat, Stats } from "../../components/Page";
import { Bar, Legend, Money, Time } from "../../components/Values";
import { count, duration, percent, secondsBetween } from "../../lib/format";
import { sum } from "../../lib/money";
import { endedRuns, isLive, settledCounts } from "../../lib/runs";
import { savingsOf } from "./Savings";

export function Progress({ set }: { set: RunSet }) {
  const tokens = (kind: keyof Tokens) => set.nodes.reduce((total, step) => total + step[kind], 0);
  const ended = endedRuns(set);
  const savings = savingsOf(set);
  return (
    <Card>
      <Stats>
        <Stat label="Runs ended" note={`of ${count(set.total)} · ${percent(ended, set.total)}`}>
          {count(ended)}
        </Stat>
        <Stat label={isLive(set) ? "Cost so far" : "Cost"} note={`at ${set.completion_window} prices`}>
          <Money amount={set.cost_usd} />
        </Stat>
        {savings.length > 0 && (
          <Stat label="Saved" note={`by ${[...new Set(savings.map(({ way }) => way))].join(", ")}`}>
            <Money amount={set.cost_usd === null ? null : sum(savings.map(({ saved }) => saved ?? 0))} />
          </Stat>
        )}
        <Stat label="Cached" note={`of ${count(tokens("input_tokens"))} prompt tokens`}>
          {percent(tokens("cached_tokens"), tokens("input_tokens"))}
        </Stat>
        <Stat
          label={isLive(set) ? "Running for" : "Took"}
          note={
            set.ended_at ? (
              <>
                ended <Time at={set.ended_at} />
              </>
            ) : (
              <>
                deadline <Time at={set.expires_at} />
              </>
            )
          }
        >
          {duration(secondsBetween(set.created_at, set.ended_at))}
        </Stat>
      </Stats>
      <div class="progress">
        <Bar counts={settledCounts(set)} total={set.total} />
        <Legend counts={set.counts} />
      </div>
    </Card>
  );
}
