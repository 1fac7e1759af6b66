// The parts of the API's answers that the portal reads. /openapi.json describes them whole.

import type { Digits } from "../lib/json";
import type { Cost, Dollars } from "../lib/money";

/** A number that need not be whole. */
type Real = number | Digits;

export interface List<T> {
  data: T[];
  has_more: boolean;
}

export interface Verdict {
  ok: boolean;
  code?: string;
  pointer?: string;
  expected?: string;
}

export interface Fault {
  code: string;
  message: string;
  line: number | null;
}

export interface ErrorBody {
  error: {
    message: string;
    code?: string;
    errors?: Fault[];
    verdicts?: Verdict[];
  };
  verdicts?: Verdict[];
  diagnostics?: Finding[];
}

// Workflows

export interface Finding {
  severity: "error" | "warn";
  code: string;
  message: string;
  line: number;
  column: number;
}

export interface Estimate {
  est_cost_p50_usd: Cost;
  est_cost_p95_usd: Cost;
  p50_duration_seconds: number;
  p95_duration_seconds: number;
}

export interface Summary extends Estimate {
  critical_path: string[];
  cost_per_10k_usd: Cost;
  estimate_basis: "declared" | "guessed";
}

export type StepKind = "model" | "tool" | "external" | "value";

export type Repeat = "for_each" | "samples" | "reduce";

export interface PlanStep {
  key: string;
  kind: StepKind;
  scope: "item" | "set";
  upstream: string[];
  product: string | null;
  for_each: boolean;
  samples: number | null;
  reduce: boolean;
  optional: boolean;
  shortcut: boolean;
  line: number;
  p95_seconds: number;
}

export interface Plan {
  nodes: PlanStep[];
  input_schema: Schema | null;
  input_files: string[];
}

export interface Validation {
  ok: boolean;
  name?: string;
  diagnostics: Finding[];
  summary?: Summary | null;
  plan?: Plan | null;
}

export interface WorkflowVersion {
  id: string;
  name: string;
  version: number;
  digest: string;
  status: "published" | "retired";
  published_at: string;
  description?: string;
}

export interface WorkflowDocument extends WorkflowVersion {
  document: string;
  plan: Plan | null;
  missing_assets: string[];
}

export interface WorkflowName {
  id: string;
  name: string;
  description?: string;
  latest_version: number;
  version_in_use: number | null;
  status: string;
  versions: number;
  updated_at: string;
}

export interface Publication {
  created: boolean;
  version: WorkflowVersion;
  missing_assets: string[];
}

export interface TestCase {
  name: string;
  pass: boolean;
  failures: string[];
  run?: {
    nodes: { key: string; status: string; reason: string | null; prompt: unknown; output: unknown }[];
  } | null;
}

export interface TestReport {
  passed: number;
  failed: number;
  cases: TestCase[];
}

// Assets

export interface Bundle {
  bundle: string;
  latest_version: number;
  version_in_use: number | null;
  status: string;
  versions: number;
  bytes: number;
  updated_at: string;
}

export interface BundleVersion {
  bundle: string;
  version: number;
  status: "published" | "deprecated" | "purged";
  bytes: number;
  assets: number;
  keys: number;
  comment: string;
  published_at: string;
}

export type Assets = Record<string, string | Record<string, string>>;

export interface BundleContent {
  version: BundleVersion;
  assets: Assets | null;
}

// Runs

export type Counts = Partial<Record<string, number>>;

export interface Hold {
  node_key?: string | null;
  reason: string;
  runs?: number;
  latest_start: string | null;
  detail: string | null;
}

export interface Tokens {
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
}

export interface Shortcut {
  asked: number;
  learned: number;
  agreement_at_least: Real;
  confidence: Real;
  saved_usd: Cost;
  rare_labels: string[];
}

export interface StepTotals extends Tokens {
  repeat: Repeat | null;
  optional: boolean;
  left_out: { reason: string; elements: number }[];
  shortcut: Shortcut | null;
  node_key: string;
  kind: StepKind;
  scope: "item" | "set";
  upstream: string[];
  counts: Counts;
  reasons: { status: string; reason: string; runs: number }[];
  attempts: number;
  cost_usd: Cost;
}

export interface RunSet {
  id: string;
  batch_id: string | null;
  filename: string | null;
  source_run_set_id: string | null;
  successors: { id: string; kind: "continue" | "rerun" }[];
  workflow: string | null;
  workflow_version: number | null;
  asset_bundle: string | null;
  asset_version: number | null;
  status: string;
  total: number;
  completed: number;
  failed: number;
  counts: Counts;
  holds: Hold[];
  cost_usd: Cost;
  completion_window: string;
  execution_budget_seconds: number;
  created_at: string;
  ended_at: string | null;
  expires_at: string;
  content_purged_at: string | null;
  error: string | null;
  set_run: { id: string; status: string } | null;
  nodes: StepTotals[];
  table: { columns: string[] } | null;
  reused: number;
  saved_usd: Cost;
  provider_batch_saved_usd: Cost;
}

export interface RunStep {
  node_key: string;
  kind: StepKind;
  status: string;
  terminal_reason: string | null;
  detail: string | null;
  output: unknown;
  request: unknown;
  cost_usd: Cost;
  execution_seconds: number;
  inherited_from_run_id: string | null;
  hold: Hold | null;
  started_at: string | null;
  ended_at: string | null;
  repeat: Repeat | null;
  optional: boolean;
  left_out: { element: number; reason: string; detail: string }[];
  output_schema?: Schema | null;
  timeout_at?: string | null;
}

export interface RunSummary {
  id: string;
  custom_id: string | null;
  status: string;
  outcome: string | null;
  cost_usd: Cost;
  execution_seconds: number;
}

export interface Run extends RunSummary {
  run_set_id: string;
  workflow: string | null;
  workflow_version: number | null;
  error: string | null;
  input: unknown;
  budget_consumed_seconds: number;
  parked_seconds: number;
  nodes: RunStep[];
}

export interface Attempt extends Tokens {
  id: string;
  attempt: number;
  element: number | null;
  policy_step: string | number;
  status: string;
  terminal_reason: string | null;
  detail: string | null;
  identity: { product: string | null; model: string | null } | null;
  prompt: unknown;
  output: unknown;
  verdicts: Verdict[];
  usage_estimated: boolean;
  cost_usd: Cost;
  execution_seconds: number;
  from_run_id: string | null;
  halved: boolean;
}

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Question {
  run_id: string;
  node_key: string;
  request: unknown;
  output_schema?: Schema | null;
  timeout_at?: string | null;
}

export interface Parked extends Question {
  id: string;
  run_set_id: string;
  custom_id: string;
  workflow: string;
}

export interface Batch {
  id: string;
  run_set_id: string;
  /** False while its table is being checked, and if that came to nothing. */
  has_run_set: boolean;
  input_file_id: string;
  status: string;
  errors: { data: Fault[] } | null;
  /** In seconds since 1970. */
  created_at: number;
}

export interface TableReading {
  columns: string[];
  /** For each input of the workflow, its column. */
  matches: Record<string, string | null>;
  notes: string[];
  warnings: string[];
}

export interface BatchEstimate extends Estimate {
  table: TableReading | null;
  estimate_basis: "measured" | "declared" | "guessed";
  measured_items: number;
  carried_steps: number;
  runs: number;
  invalid_inputs: number;
  errors: Fault[];
  workflow: string | null;
  workflow_version: number | null;
  asset_version: number | null;
  reservation_usd: Dollars;
}

/** A dry run has the amounts, and has no `run_set_id` unless it finds an existing one. */
export interface Continuation {
  run_set_id: string | null;
  existing: boolean;
  runs: number;
  inherited_nodes: number;
  rerunning_nodes: number;
  estimated_cost_usd?: Cost;
  reservation_usd?: Dollars;
}

export interface Rerun {
  run_set_id: string | null;
  existing: boolean;
  runs: number;
  workflow_version: number;
  asset_version: number | null;
  steps: { node_key: string; rerun: number; carried: number }[];
  excluded: number;
  reservation_usd?: Dollars;
  estimated_cost_usd: Cost;
}

// Results and scores

export interface ResultColumn {
  name: string;
  kind: "id" | "input" | "answer" | "status" | "error";
  counts: Record<string, number> | null;
}

export interface ResultRow {
  run_id: string;
  cells: Record<string, string>;
}

export interface Rows {
  items: number;
  running: boolean;
  set_run_id: string | null;
  next: number | null;
  matched: number;
  columns: ResultColumn[];
  rows: ResultRow[];
}

/** It has `mean`, or else the members that follow it. */
export interface Score {
  total: number;
  mean?: Real | null;
  correct?: number;
  accuracy?: Real | null;
  interval?: Real[];
  macro_f1?: Real | null;
  labels?: { label: string; precision: Real | null; recall: Real | null; support: number }[];
  confusions?: { expected: string; got: string | null; count: number }[];
}

export interface Variant {
  workflow: string;
  cost_usd: Cost;
  scores: Score[];
}

export interface Evaluation {
  variants: Variant[];
  comparisons: { fixed: number; broken: number; p_value: Real }[];
  simulated: boolean;
}

// The account and the server

export interface Account {
  id: string;
  name: string;
  admin?: boolean;
  balance_usd: Dollars | null;
  reserved_usd: Dollars;
  monthly_limit_usd: Dollars | null;
  spent_this_month_usd: Dollars;
}

export interface Catalog {
  windows: { name: string; seconds: number; tier: string }[];
  products: { name: string }[];
  example_prices: boolean;
  simulated: boolean;
}

export interface DailySpending {
  day: string;
  product: string;
  amount_usd: Dollars;
}

export interface LedgerEntry {
  id: string;
  kind: string;
  amount_usd: Dollars;
  run_set_id: string | null;
  node_key: string | null;
  product: string | null;
  attempts: number;
  created_at: string;
}

export interface ApiKey {
  id: string;
  name: string;
  hint: string;
  created_at: string;
  revoked_at: string | null;
}

export interface Endpoint {
  id: string;
  url: string;
  description: string;
  created_at: string;
}

export interface Tool extends Endpoint {
  name: string;
}

export interface Webhook extends Endpoint {
  events: string[];
  enabled: boolean;
}

export interface Delivery {
  id: string;
  webhook_id: string;
  url: string | null;
  type: string;
  status: string;
  attempts: number;
  last_status: number | null;
  last_error: string | null;
  created_at: string;
}

export interface Pool {
  name: string;
  kind: string;
  state: string;
  driver: string | null;
  price: Dollars | null;
  queued: number;
  in_flight: number;
  spilling: boolean;
  stopped: boolean;
  holds: Hold[];
}
