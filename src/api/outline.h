#pragma once

#include <string_view>

namespace otium::api {

// What /openapi.json says of each route, beyond what the router knows.
//
// A type is a JSON type, `time`, `any`, a shape's name, `one|of|these`, {member: type}, [element], `map of
// T`, or `page of T` for OpenAI's list. `maybe T` may be null or absent. A route `says` what it does, takes a
// `query` and a JSON `body` or a `form`, and `gives` JSON or `streams` a media type, with a `status` of 200
// unless it lists others.
inline constexpr std::string_view api_outline = R"yaml(
routes:
  POST /v1/files:
    says: Upload a file
    form: {file: binary, purpose: string, "expires_after[anchor]": maybe string, "expires_after[seconds]": maybe integer}
    gives: File
  GET /v1/files:
    says: List files
    query: {limit: integer, after: string, order: asc|desc, purpose: string}
    gives: page of File
  GET /v1/files/{id}: {says: Get a file, gives: File}
  GET /v1/files/{id}/content: {says: Download a file, streams: application/octet-stream}
  DELETE /v1/files/{id}: {says: Delete a file, gives: {id: string, object: string, deleted: boolean}}
  POST /v1/batches: {says: Create a batch, body: NewBatch, gives: Batch}
  POST /v1/batches/estimate: {says: Estimate a batch, body: NewBatch, gives: BatchEstimate}
  GET /v1/batches: {says: List batches, query: &paging {limit: integer, after: string}, gives: page of Batch}
  GET /v1/batches/{id}: {says: Get a batch, gives: Batch}
  POST /v1/batches/{id}/cancel: {says: Cancel a batch, gives: Batch}
  POST /v1/evaluations:
    says: Score run sets against the labels in their table
    body: {run_sets: Names, expect: maybe map of string, score: maybe Names}
    gives: Evaluation
  GET /v1/models: {says: List models, gives: page of Model}
  GET /v1/models/{model}: {says: Get a model, gives: Model}
  GET /v1/catalog: {says: Get the windows and prices, gives: Catalog}

  POST /v1/workflows:
    says: Publish a workflow
    query: {dry_run: boolean, expected_version: integer}
    body: {document: string}
    status: [201, 200]
    gives: {ok: boolean, created: boolean, version: WorkflowVersion, diagnostics: [Finding], missing_assets: Names}
  POST /v1/workflows/validate:
    says: Validate a workflow
    query: {plan: boolean}
    body: {document: string}
    gives: {ok: boolean, name: string, digest: string, diagnostics: [Finding], summary: Summary, mermaid: string,
            plan: maybe object}
  POST /v1/workflows/test:
    says: Test a workflow
    body: {document: string, tests: string, run: maybe string}
    gives: {passed: integer, failed: integer, cases: [TestCase]}
  GET /v1/workflows: {says: List workflows, query: *paging, gives: page of Workflow}
  GET /v1/workflows/{name}: {says: List workflow versions, query: *paging, gives: page of WorkflowVersion}
  GET /v1/workflows/{name}/{version}: {says: Get a workflow version, gives: WorkflowDocument}
  DELETE /v1/workflows/{name}/{version}: {says: Retire a workflow version, gives: WorkflowVersion}
  POST /v1/workflows/{name}/{version}/restore: {says: Restore a workflow version, gives: WorkflowVersion}

  POST /v1/assets:
    says: Publish an asset bundle
    query: {expected_version: integer}
    body: {bundle: string, comment: maybe string, assets: object}
    status: [201, 200]
    gives: {created: boolean, version: AssetVersion}
  GET /v1/assets: {says: List asset bundles, gives: {bundles: [Bundle]}}
  GET /v1/assets/{bundle}: {says: List asset versions, gives: {versions: [AssetVersion]}}
  GET /v1/assets/{bundle}/{version}: {says: Get an asset version, gives: {version: AssetVersion, assets: maybe object}}
  DELETE /v1/assets/{bundle}/{version}: {says: Deprecate an asset version, gives: AssetVersion}
  POST /v1/assets/{bundle}/{version}/restore: {says: Restore an asset version, gives: AssetVersion}
  POST /v1/assets/{bundle}/{version}/purge: {says: Purge an asset version, gives: AssetVersion}

  GET /v1/run-sets: {says: List run sets, query: {<<: *paging, search: string}, gives: page of RunSet}
  GET /v1/run-sets/{id}: {says: Get a run set, gives: RunSet}
  DELETE /v1/run-sets/{id}: {says: Delete the content of a run set, gives: RunSet}
  GET /v1/run-sets/{id}/runs:
    says: List runs
    query: {<<: *paging, status: string, custom_id: string, node_key: string, reason: string}
    gives: page of Run
  GET /v1/run-sets/{id}/rows:
    says: Search and count a stretch of the whole job's table
    query: {from: integer, limit: integer, search: string, where: string}
    gives: Rows
  GET /v1/run-sets/{id}/output:
    says: Download the output lines
    query: {whole: boolean, format: csv|tsv|xlsx|json|jsonl, flat: boolean, keep_text: boolean, all_inputs: boolean}
    streams: application/x-ndjson
  GET /v1/run-sets/{id}/nodes/{key}/output.jsonl: {says: Download the output of one step, streams: application/x-ndjson}
  GET /v1/run-sets/{id}/set: {says: Get the set run, gives: Run}
  GET /v1/run-sets/{id}/rejections: {says: Get the commonest rejected answers, gives: {nodes: [StepRejections]}}
  POST /v1/run-sets/{id}/cancel: {says: Cancel a run set, gives: RunSet}
  POST /v1/run-sets/{id}/continue:
    says: Continue a run set
    body: &continuing {completion_window: maybe string, max_cost_usd: maybe number, dry_run: maybe boolean}
    gives: Continuation
  POST /v1/run-sets/{id}/rerun:
    says: Rerun a run set
    body: {version: maybe integer, from: maybe Names, dry_run: maybe boolean, completion_window: maybe string,
           max_cost_usd: maybe number, new: maybe boolean, expected: maybe ExpectedVersions}
    gives: Rerun
  GET /v1/runs/{id}: {says: Get a run, gives: Run}
  GET /v1/runs/{id}/nodes/{key}/attempts:
    says: List the attempts of a step
    query: *paging
    gives: {run_id: string, node_key: string, status: StepStatus, cost_usd: maybe number, has_more: boolean,
            attempts: [Attempt]}
  POST /v1/runs/{id}/nodes/{key}/resume: {says: Resume a parked step, body: {output: any}, gives: Run}
  POST /v1/runs/{id}/cancel: {says: Cancel a run, gives: Run}
  POST /v1/runs/{id}/continue: {says: Continue a run, body: *continuing, gives: Continuation}
  GET /v1/parked: {says: List parked steps, query: *paging, gives: page of ParkedStep}

  GET /v1/account: {says: Get your account, gives: Account}
  GET /v1/account/ledger: {says: List ledger entries, query: *paging, gives: page of LedgerEntry}
  GET /v1/account/spending:
    says: Get daily spending
    query: {days: integer}
    gives: {days: [{day: string, product: string, amount_usd: number}]}
  GET /v1/api-keys: {says: List API keys, query: *paging, gives: page of ApiKey}
  POST /v1/api-keys: {says: Create an API key, body: {name: maybe string}, status: [201], gives: ApiKey}
  DELETE /v1/api-keys/{id}: {says: Revoke an API key, gives: ApiKey}

  POST /v1/tools:
    says: Register a tool endpoint
    body: {name: string, url: string, description: maybe string}
    status: [201]
    gives: {endpoint: Tool, secret: string}
  GET /v1/tools: {says: List tool endpoints, gives: {endpoints: [Tool]}}
  GET /v1/tools/{id}: {says: Get a tool endpoint, gives: {endpoint: Tool}}
  PATCH /v1/tools/{id}:
    says: Change a tool endpoint
    body: {name: maybe string, url: maybe string, description: maybe string, expected: maybe object}
    gives: {endpoint: Tool}
  DELETE /v1/tools/{id}: {says: Delete a tool endpoint, gives: {id: string, deleted: boolean}}
  POST /v1/tools/{id}/rotate: {says: Rotate a tool secret, gives: {endpoint: Tool, secret: string}}

  POST /v1/webhooks:
    says: Register a webhook
    body: {url: string, events: maybe Names, description: maybe string, enabled: maybe boolean}
    status: [201]
    gives: {endpoint: Webhook, secret: string}
  GET /v1/webhooks: {says: List webhooks, gives: {endpoints: [Webhook]}}
  GET /v1/webhooks/{id}: {says: Get a webhook, gives: {endpoint: Webhook}}
  PATCH /v1/webhooks/{id}:
    says: Change a webhook
    body: {url: maybe string, events: maybe Names, description: maybe string, enabled: maybe boolean,
           expected: maybe object}
    gives: {endpoint: Webhook}
  DELETE /v1/webhooks/{id}: {says: Delete a webhook, gives: {id: string, deleted: boolean}}
  POST /v1/webhooks/{id}/rotate: {says: Rotate a webhook secret, gives: {endpoint: Webhook, secret: string}}
  GET /v1/webhooks/deliveries:
    says: List all deliveries
    query: &deliveries {<<: *paging, status: pending|delivered|failed}
    gives: Deliveries
  GET /v1/webhooks/{id}/deliveries: {says: List the deliveries of a webhook, query: *deliveries, gives: Deliveries}
  POST /v1/webhooks/deliveries/{id}/resend: {says: Resend a delivery, gives: Delivery}
  POST /v1/webhooks/{id}/resend: {says: Resend the failed deliveries of a webhook, gives: {resent: integer}}

  POST /v1/admin/accounts:
    says: Create an account
    body: {name: string, balance_usd: maybe number, monthly_limit_usd: maybe number}
    status: [201]
    gives: {account: Account, key: string}
  GET /v1/admin/accounts: {says: List accounts, query: *paging, gives: page of Account}
  GET /v1/admin/accounts/{id}: {says: Get an account, gives: Account}
  PATCH /v1/admin/accounts/{id}:
    says: Change an account
    body: {name: maybe string, balance_usd: maybe number, monthly_limit_usd: maybe number, expected: maybe object}
    gives: Account
  POST /v1/admin/accounts/{id}/credit: {says: Credit an account, body: {amount_usd: number}, gives: Account}
  POST /v1/admin/accounts/{id}/debit: {says: Debit an account, body: {amount_usd: number}, gives: Account}
  GET /v1/admin/accounts/{id}/api-keys: {says: List the API keys of an account, query: *paging, gives: page of ApiKey}
  DELETE /v1/admin/accounts/{id}/api-keys/{key_id}: {says: Revoke an API key of an account, gives: ApiKey}
  POST /v1/admin/accounts/{id}/api-keys:
    says: Create an API key for an account
    body: {name: maybe string}
    status: [201]
    gives: ApiKey
  GET /v1/admin/pools: {says: List pools, gives: page of Pool}
  POST /v1/admin/pools/{name}/start: {says: Start a pool now, gives: Pool}
  POST /v1/admin/pools/{name}/stop: {says: Stop a pool and keep it off, gives: Pool}
  POST /v1/admin/pools/{name}/resume: {says: Let a pool start on demand again, gives: Pool}

  GET /healthz: {says: Check that the process lives, gives: {status: string}}
  GET /readyz: {says: Check that work can be stored, gives: {status: string}}
  GET /metrics: {says: Get Prometheus metrics, streams: text/plain}
  GET /openapi.json: {says: Get this document, gives: object}

shapes:
  Error:
    error: {message: string, type: string, param: maybe string, code: string, errors: maybe LineErrors,
            verdicts: maybe Verdicts}
    diagnostics: maybe Findings
  LineErrors: [{code: string, message: string, line: maybe integer}]
  Names: [string]

  File: {id: string, object: string, bytes: integer, created_at: integer, expires_at: maybe integer,
         filename: string, purpose: string, status: string}
  NewBatch: {input_file_id: string, endpoint: maybe string, completion_window: maybe string,
             metadata: maybe map of string, output_expires_after: maybe Expiry, reuse: maybe boolean,
             shortcuts: maybe boolean, max_cost_usd: maybe number, workflow: maybe string, id_column: maybe string,
             sheet: maybe string, decimal: maybe point|comma, dates: maybe day-first|month-first,
             sample: maybe integer, expected: maybe ExpectedVersions}
  ExpectedVersions: {workflow_version: maybe integer, asset_version: maybe integer}
  Expiry: {anchor: string, seconds: integer}
  Batch: {id: string, object: string, run_set_id: string, has_run_set: boolean, endpoint: string, input_file_id: string,
          completion_window: string, status: string, errors: maybe object, output_file_id: maybe string,
          error_file_id: maybe string, created_at: integer, in_progress_at: integer, expires_at: integer,
          finalizing_at: maybe integer, completed_at: maybe integer, failed_at: maybe integer,
          expired_at: maybe integer, cancelling_at: maybe integer, cancelled_at: maybe integer,
          request_counts: {total: integer, completed: integer, failed: integer}, usage: object,
          model: maybe string, metadata: maybe map of string}
  BatchEstimate: {runs: integer, invalid_inputs: integer, errors: LineErrors, workflow: maybe string,
                  workflow_version: maybe integer, asset_version: maybe integer, completion_window: string,
                  est_cost_p50_usd: maybe number, est_cost_p95_usd: maybe number, p50_duration_seconds: number,
                  p95_duration_seconds: number, call_seconds: number, carried_steps: integer,
                  items: integer, est_duration_seconds: maybe number, estimate_basis: measured|declared|guessed,
                  measured_items: integer, measured_calls_at_once: integer, nodes: [StepEstimate],
                  reservation_usd: number, table: maybe TableReading, prices: map of Price}
  TableReading: {name: string, columns: Names, matches: object, notes: Names, warnings: Names}
  Evaluation: {variants: [object], comparisons: [object], example_prices: boolean, simulated: boolean}
  StepEstimate: {node_key: string, calls: integer, input_tokens: integer, output_tokens: integer,
                 est_cost_p50_usd: maybe number, est_cost_p95_usd: maybe number, estimate_basis: measured|declared|guessed,
                 measured_answers: integer, shortcut: maybe ShortcutForecast}
  ShortcutForecast: {likely_calls: maybe integer, likely_saved_usd: maybe number}
  StepRejections: {node_key: string, runs: integer, examined: integer, truncated: integer,
                   lenient_would_accept: integer, can_constrain: boolean, can_repair: boolean,
                   answers: [{text: string, count: integer, custom_id: string}]}
  Model: {id: string, object: string, created: integer, owned_by: string}
  Catalog: {windows: [{name: string, seconds: number, tier: string}],
            products: [{name: string, prices: map of Price}], example_prices: boolean, simulated: boolean,
            tool_call_price: number}
  Price: {input: maybe number, output: maybe number, cached_input: maybe number, cache_write: maybe number,
          batch_factor: number, overflow: maybe object, origin: configured|example|table|unpriced,
          hosted_model: maybe string, table: maybe string}

  Finding: {severity: error|warn, code: string, message: string, node: maybe string, path: maybe string,
            line: integer, column: integer}
  Findings: [Finding]
  Summary: {nodes: integer, inference_nodes: integer, tool_nodes: integer, external_nodes: integer,
            value_nodes: integer, declared_nodes: integer, depth: integer, critical_path: Names, p50_duration_seconds: number,
            p95_duration_seconds: number, p95_execution_seconds: number, est_cost_p50_usd: maybe number,
            est_cost_p95_usd: maybe number, set_cost_p50_usd: maybe number, set_cost_p95_usd: maybe number,
            cost_per_10k_usd: maybe number, estimate_basis: declared|guessed, completion_window: string,
            example_prices: boolean}
  TestCase: {name: string, pass: boolean, failures: [string], run: maybe object, items: any}
  Workflow: {id: string, name: string, description: string, latest_version: integer, status: published|retired,
             versions: integer, updated_at: time, version_in_use: maybe integer}
  WorkflowVersion: &version {id: string, name: string, version: integer, digest: string,
                             status: published|retired, description: string, published_at: time}
  WorkflowDocument: {<<: *version, document: string, summary: maybe Summary, mermaid: maybe string,
                     plan: maybe object, missing_assets: Names}
  Bundle: {bundle: string, latest_version: integer, status: published|deprecated|purged, versions: integer,
           bytes: integer, updated_at: time, version_in_use: maybe integer}
  AssetVersion: {id: string, bundle: string, version: integer, status: published|deprecated|purged, digest: string,
                 bytes: integer, assets: integer, keys: integer, comment: string, published_at: time,
                 purged_at: maybe time}

  RunStatus: held|running|parked|succeeded|partial|failed|cancelled|expired
  Outcome: completed|node_failed|invalid_input|cancelled|budget_exhausted|deadline_exceeded|cost_limit|store_damaged
  StepStatus: pending|ready|running|parked|succeeded|failed|skipped|cancelled
  Hold: {node_key: maybe string, reason: string, runs: maybe integer, latest_start: maybe time, detail: maybe string,
         needed_usd: maybe number}
  Verdicts: [{ok: boolean, code: maybe string, pointer: maybe string, expected: maybe string}]
  RunSet: {id: string, object: string, batch_id: maybe string, filename: maybe string, source_run_set_id: maybe string,
           workflow: maybe string, workflow_version: maybe integer, asset_bundle: maybe string,
           asset_version: maybe integer, status: RunStatus, outcome: maybe Outcome, error: maybe string,
           total: integer, completed: integer, failed: integer, counts: map of integer, holds: [Hold],
           cost_usd: maybe number, completion_window: string, execution_budget_seconds: number, created_at: time,
           expires_at: time, cancelled_at: maybe time, ended_at: maybe time, content_purged_at: maybe time,
           set_run: maybe SetRun, nodes: [StepTotals], reused: integer, saved_usd: maybe number,
           max_cost_usd: maybe number, added_output_limit: maybe integer,
           successors: [{id: string, kind: continue|rerun}],
           table: maybe Table, has_result: boolean, provider_batch_saved_usd: maybe number,
           provider_batch_direct_calls: integer, provider_batch_extra_cost_usd: maybe number,
           warnings: [{code: string, message: string}], prices: map of Price}
  Table: {name: string, columns: Names}
  Rows: {items: integer, running: boolean, set_run_id: maybe string, next: maybe integer, matched: integer,
         columns: [{name: string, kind: id|input|answer|status|error, counts: maybe map of integer}],
         rows: [{item: integer, run_id: string, cells: map of string}]}
  SetRun: {id: string, status: RunStatus, outcome: maybe Outcome}
  StepTotals: {node_key: string, kind: model|tool|external|value, scope: item|set, upstream: Names, counts: map of integer,
               reasons: [{status: StepStatus, reason: string, runs: integer}], inherited: integer, attempts: integer,
               input_tokens: integer, cached_tokens: integer, output_tokens: integer, cost_usd: maybe number,
               reused: integer, saved_usd: maybe number, shortcut: maybe Shortcut, repeat: maybe for_each|samples|reduce,
               optional: boolean, left_out: [{reason: string, elements: integer}]}
  Shortcut: {asked: integer, learned: integer, audited: integer, disagreed: integer, agreement_at_least: number,
             confidence: number, saved_usd: maybe number, rare_labels: Names}
  Run: {id: string, object: string, run_set_id: string, source_run_id: maybe string, custom_id: maybe string,
        workflow: maybe string, workflow_version: maybe integer, asset_version: maybe integer, status: RunStatus,
        outcome: maybe Outcome, error: maybe string, input: any, cost_usd: maybe number, budget_consumed_seconds: number,
        parked_seconds: number, execution_seconds: number, created_at: time, ended_at: maybe time,
        nodes: maybe Steps}
  Steps: [{node_key: string, kind: model|tool|external|value, status: StepStatus, terminal_reason: maybe string,
           disposition: maybe ok|pruned|degraded, detail: maybe string, output: any, request: any,
           output_schema: any, timeout_at: maybe time, attempts: integer, cost_usd: maybe number,
           execution_seconds: number, started_at: maybe time, ended_at: maybe time,
           inherited_from_run_id: maybe string, hold: maybe Hold, source: maybe string,
           repeat: maybe for_each|samples|reduce, optional: boolean,
           left_out: [{element: integer, reason: string, detail: string}]}]
  Attempt: {id: string, attempt: integer, element: maybe integer, policy_step: string, status: succeeded|failed,
            terminal_reason: string, detail: maybe string, identity: {product: maybe string, model: maybe string},
            prompt: any, output: any, response: any, verdicts: Verdicts, input_tokens: integer,
            cached_tokens: integer, output_tokens: integer, usage_estimated: boolean, cost_usd: maybe number,
            started_at: time, leased_at: time, execution_seconds: number, from_run_id: maybe string,
            halved: boolean}
  ParkedStep: {id: string, run_id: string, run_set_id: string, custom_id: string, workflow: string, node_key: string,
               request: any, output_schema: any, parked_at: time, timeout_at: time}
  Continuation: {run_set_id: string, source_run_set_id: string, existing: boolean, runs: integer,
                 inherited_nodes: integer, rerunning_nodes: integer, skipped_runs: integer, held_runs: integer,
                 rerun: [{node_key: string, reason: string, runs: integer}], dry_run: maybe boolean,
                 estimated_cost_usd: maybe number, reservation_usd: maybe number}
  Rerun: {run_set_id: maybe string, source_run_set_id: string, existing: boolean, dry_run: boolean,
          workflow_version: integer, asset_version: maybe integer, runs: integer, held_runs: integer,
          rerun_steps: Names, carried_steps: Names, steps: [{node_key: string, rerun: integer, carried: integer}],
          excluded: integer, estimated_cost_usd: maybe number, reservation_usd: maybe number}

  Account: {id: string, name: string, balance_usd: maybe number, reserved_usd: number,
            monthly_limit_usd: maybe number, spent_this_month_usd: number, created_at: time, admin: maybe boolean}
  LedgerEntry: {id: string, kind: charge|credit|adjustment, amount_usd: number, run_set_id: maybe string,
                node_key: maybe string, product: maybe string, attempts: integer, input_tokens: integer,
                cached_tokens: integer, output_tokens: integer, created_at: time}
  ApiKey: {id: string, name: string, hint: string, created_at: time, revoked_at: maybe time, secret: maybe string}
  Tool: {id: string, name: string, url: string, description: string, created_at: time}
  Webhook: {id: string, url: string, events: Names, description: string, enabled: boolean, created_at: time}
  Deliveries: {deliveries: [Delivery], has_more: boolean}
  Delivery: {id: string, webhook_id: string, event_id: string, type: string, data: object, url: maybe string,
             status: pending|delivered|failed, attempts: integer, last_status: maybe integer,
             last_error: maybe string, created_at: time, next_attempt_at: maybe time, delivered_at: maybe time}
  Pool: {name: string, kind: string, state: off|starting|up|stopping|unavailable, driver: maybe string,
         price: maybe number, queued: integer, in_flight: integer, spilling: boolean, stopped: boolean, holds: [Hold]}
)yaml";

}  // namespace otium::api
