import { EstimateStats } from "../../components/Estimate";
import { PlanGraph } from "../../components/Graph";
import { Stats } from "../../components/Page";
import { Empty, Loading } from "../../components/States";
import { Money } from "../../components/Values";
import type { Checked } from "./validation";

export function PlanPane({
  checked: { verdict, sound },
  onLine,
}: {
  checked: Checked;
  onLine: (line: number) => void;
}) {
  if (!verdict) return <Loading />;
  if (!sound?.plan || !sound.summary)
    return (
      <Empty icon="workflow" title="No plan yet">
        <p>The graph and the estimate appear once the errors are mended.</p>
      </Empty>
    );
  const { plan, summary } = sound;
  return (
    <div class="plan" data-stale={!verdict.ok}>
      <Stats>
        <EstimateStats estimate={summary} costLabel="Cost per item" />
      </Stats>
      <PlanGraph plan={plan} direction="TB" critical={summary.critical_path} onLine={onLine} />
      <p class="muted">
        <Money amount={summary.cost_per_10k_usd} /> for 10,000 items. The critical path is outlined.
        {summary.estimate_basis === "guessed" && (
          <>
            {" "}
            Token counts are guessed; an <code>estimate</code> on each step sharpens them.
          </>
        )}
      </p>
    </div>
  );
}
