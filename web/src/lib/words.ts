// The API's codes in plain words. A code that is not listed is shown as it is.

import type { StepKind } from "../api/types";

const reasons: Record<string, string> = {
  guard_false: "Its condition was false, or its asset has no such key",
  upstream_skipped: "It needs a step that was skipped",
  upstream_failed: "It needs a step that failed",
  missing_binding: "A value that it reads is absent",
  missing_asset_key: "The asset has no text for this key",
  too_many_elements: "The list is longer than for_each allows",
  invalid_input: "The input does not fit the workflow's schema",
  invalid_output: "Every answer was rejected by the validators",
  context_overflow: "The prompt is too long for the model",
  backend_refused: "The model server refused the request",
  backend_error: "The model server kept failing on this request",
  tool_refused: "The tool refused the call, or is not registered",
  external_timeout: "Nobody answered in time",
  cancelled: "It was cancelled",
  budget_exhausted: "The execution budget ran out",
  deadline_exceeded: "The deadline passed",
  cost_limit: "The next call could have passed the cost limit",
  learned: "Its shortcut answered it, without asking the model",
  timed_out: "The call timed out, and is charged at its worst case",
  interrupted: "The response was lost, and the call is charged at its worst case",
  output_limit: "The cost limit's output limit truncated the answer, so it was requested again",
  canary: "A small test call checked the model server after a failure",
};

const holds: Record<string, string> = {
  balance: "Waiting for credit. Runs start by themselves when the balance covers them.",
  spend_limit: "Waiting at the monthly limit. Runs start by themselves when it is raised or the month ends.",
  gathering: "Gathering enough work to be worth starting a machine.",
  price: "Waiting for a lower machine price.",
  no_answer: "The model server has taken calls, and has not answered yet.",
  provider_batch: "Waiting for the provider's batch, which costs less and may take hours.",
  starting: "A machine is starting.",
  stopped: "The pool stays off until an admin starts or resumes it.",
  backend_unavailable:
    "The model server cannot be used. Nothing fails for it, and work goes on when it is back.",
};

/** A tool step has the same codes as a model step, but it is the tool that they speak of. */
const ofTools: Record<string, string> = {
  backend_error: "The tool kept failing on this call",
  backend_unavailable:
    "The tool's endpoint is failing. Its calls are tried again, and go on when it is back.",
};

const inWords = (words: Record<string, string>) => (code: string, kind?: StepKind) =>
  (kind === "tool" ? ofTools[code] : undefined) ?? words[code] ?? code;

export const reasonInWords = inWords(reasons);
export const holdInWords = inWords(holds);
