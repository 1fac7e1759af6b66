import type { BatchEstimate, Repeat, RunSet } from "../api/types";

interface StepTraits {
  scope?: "item" | "set";
  repeat: Repeat | null;
  optional: boolean;
  shortcut?: unknown;
}

export const isLive = ({ status }: { status: string }) => ["held", "running", "parked"].includes(status);

export const whileLive = (item: { status: string }) => isLive(item) && 1000;

export const endedRuns = ({ total, counts }: RunSet) =>
  total - (counts.held ?? 0) - (counts.running ?? 0) - (counts.parked ?? 0);

/** The runs that a progress bar fills: those that are as far as the server can take them. */
export const settledCounts = ({ counts }: RunSet) => ({ ...counts, held: 0, running: 0 });

export function workflowLabel({ workflow, workflow_version }: Pick<RunSet, "workflow" | "workflow_version">) {
  return workflow ? `${workflow}@${workflow_version ?? ""}` : "OpenAI requests";
}

/** As `expected`, it makes the server refuse a batch whose workflow or assets changed since the estimate. */
export const pricedVersions = ({ workflow_version, asset_version }: BatchEstimate) => ({
  workflow_version,
  asset_version,
});

/** What is special about a step, in a few words. */
export function stepTags({ scope, repeat, optional, shortcut }: StepTraits): string {
  const repeats = { for_each: "each", samples: "samples", reduce: "reduce" };
  const tags = [
    scope === "set" && "set",
    repeat && repeats[repeat],
    !!shortcut && "shortcut",
    optional && "optional",
  ];
  return tags.filter(Boolean).join(", ");
}
