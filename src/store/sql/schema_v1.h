#pragma once

#include <string_view>

namespace otium::store {

// {serial} is a generated key, {key} a key that we assign and {bytes} a binary column. Times are microseconds
// since 1970 and money is nano-dollars. A column named `sealed` is encrypted under its account's key.
inline constexpr std::string_view schema_v1 = R"sql(
CREATE TABLE settings (name TEXT PRIMARY KEY, value {bytes} NOT NULL);
CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
INSERT INTO counters VALUES ('runs', 0);

-- Accounts and money ------------------------------------------------------------------------------------

CREATE TABLE accounts (
  id {serial},
  name TEXT NOT NULL,
  wrapped_key {bytes} NOT NULL,
  balance BIGINT,                           -- null: metered, never held
  monthly_limit BIGINT,
  reserved BIGINT NOT NULL DEFAULT 0,
  month BIGINT NOT NULL DEFAULT 0,          -- the start of the month that `spent` counts
  spent BIGINT NOT NULL DEFAULT 0,
  created_at BIGINT NOT NULL
);

CREATE TABLE api_keys (
  id {serial},
  account_id BIGINT NOT NULL,
  name TEXT NOT NULL,
  hash {bytes} NOT NULL UNIQUE,
  hint TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  revoked_at BIGINT
);

-- Append-only. A charge sums the attempts of one step that committed together; the journal has each.
CREATE TABLE ledger (
  id {serial},
  account_id BIGINT NOT NULL,
  kind TEXT NOT NULL,                       -- charge, credit or adjustment
  amount BIGINT NOT NULL,                   -- the change to the balance: a charge is negative
  run_set_id BIGINT,
  node_key TEXT,
  product TEXT,
  attempts BIGINT NOT NULL DEFAULT 0,
  input_tokens BIGINT NOT NULL DEFAULT 0,
  cached_tokens BIGINT NOT NULL DEFAULT 0,
  output_tokens BIGINT NOT NULL DEFAULT 0,
  created_at BIGINT NOT NULL
);
CREATE INDEX ledger_by_account ON ledger (account_id, id);

CREATE TABLE daily_spending (
  account_id BIGINT NOT NULL,
  day BIGINT NOT NULL,                      -- its start, UTC
  product TEXT NOT NULL,                    -- 'tool' for tool calls
  amount BIGINT NOT NULL,
  PRIMARY KEY (account_id, day, product)
);

-- What users publish and upload -------------------------------------------------------------------------

CREATE TABLE workflow_versions (
  id {serial},
  account_id BIGINT NOT NULL,
  name TEXT NOT NULL,
  version BIGINT NOT NULL,
  digest TEXT NOT NULL,
  status TEXT NOT NULL,                     -- published or retired
  sealed {bytes} NOT NULL,                  -- the document
  sealed_description {bytes},
  published_at BIGINT NOT NULL,
  UNIQUE (account_id, name, version)
);

CREATE TABLE asset_versions (
  id {serial},
  account_id BIGINT NOT NULL,
  bundle TEXT NOT NULL,
  version BIGINT NOT NULL,
  digest TEXT NOT NULL,
  status TEXT NOT NULL,                     -- published, deprecated or purged
  bytes BIGINT NOT NULL,
  assets BIGINT NOT NULL,
  keys BIGINT NOT NULL,
  comment TEXT NOT NULL,
  published_at BIGINT NOT NULL,
  purged_at BIGINT,
  UNIQUE (account_id, bundle, version)
);
CREATE TABLE asset_contents (id {key}, sealed {bytes} NOT NULL);

CREATE TABLE files (
  id {serial},
  account_id BIGINT NOT NULL,
  purpose TEXT NOT NULL,
  filename TEXT NOT NULL,
  bytes BIGINT NOT NULL,
  complete BIGINT NOT NULL,                 -- 0 while it is uploaded or deleted
  run_set_id BIGINT,                        -- set: no chunks, the content is that run set's results
  errors BIGINT NOT NULL DEFAULT 0,         -- 1: the error file of an ordinary batch
  created_at BIGINT NOT NULL,
  expires_at BIGINT
);
CREATE INDEX files_by_account ON files (account_id, id);
CREATE INDEX files_by_expiry ON files (expires_at);
CREATE TABLE file_chunks (id {key}, sealed {bytes} NOT NULL);   -- id: the file's, then 16 bits of position

CREATE TABLE tools (
  id {serial},
  account_id BIGINT NOT NULL,
  name TEXT NOT NULL,
  description TEXT NOT NULL,
  sealed {bytes} NOT NULL,                  -- JSON with url and secret
  created_at BIGINT NOT NULL,
  UNIQUE (account_id, name)
);

CREATE TABLE webhooks (
  id {serial},
  account_id BIGINT NOT NULL,
  description TEXT NOT NULL,
  events TEXT NOT NULL,                     -- the types, separated by spaces
  enabled BIGINT NOT NULL DEFAULT 1,
  sealed {bytes} NOT NULL,                  -- JSON with url and secret
  created_at BIGINT NOT NULL
);

-- The outbox and its log: one row for each event and webhook.
CREATE TABLE deliveries (
  id {serial},
  account_id BIGINT NOT NULL,
  webhook_id BIGINT NOT NULL,
  type TEXT NOT NULL,
  data TEXT NOT NULL,                       -- JSON with ids and statuses, never user text
  created_at BIGINT NOT NULL,
  due_at BIGINT,                            -- null once delivered or given up
  attempts BIGINT NOT NULL DEFAULT 0,
  last_status BIGINT,
  last_error TEXT,
  delivered_at BIGINT
);
CREATE INDEX deliveries_due ON deliveries (webhook_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_by_account ON deliveries (account_id, id);

-- Runs --------------------------------------------------------------------------------------------------

CREATE TABLE run_sets (
  id {serial},
  account_id BIGINT NOT NULL,
  accepted BIGINT NOT NULL DEFAULT 0,       -- 0 while its runs are being written; nobody sees it until then
  staged_at BIGINT NOT NULL,                -- the last sign of life from whoever is writing them
  workflow_version_id BIGINT,               -- null: an ordinary batch
  asset_version_id BIGINT,
  endpoint TEXT NOT NULL,
  completion_window TEXT NOT NULL,
  prices TEXT NOT NULL,                     -- JSON, as pinned
  input_file_id BIGINT,                     -- null: no batch behind it
  sealed {bytes},                           -- a batch's metadata, or the answer that a continuation or rerun gave
  output_lifetime BIGINT,
  source_run_set_id BIGINT,
  steps_again TEXT NOT NULL,                -- JSON: the set steps that are not carried over from the source
  request_key TEXT,                         -- the same key again gives this run set
  first_run BIGINT NOT NULL,                -- its runs are first_run + 0, 1, …; the set run is the next
  total BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  cancelled_at BIGINT,
  ended_at BIGINT,
  status BIGINT NOT NULL DEFAULT 0,
  outcome BIGINT NOT NULL DEFAULT 0,
  output_bytes BIGINT NOT NULL DEFAULT 0,
  error_bytes BIGINT NOT NULL DEFAULT 0,
  output_file_id BIGINT,
  error_file_id BIGINT,
  content_deleted_at BIGINT
);
CREATE INDEX run_sets_by_account ON run_sets (account_id, id);
CREATE INDEX run_sets_by_request ON run_sets (account_id, request_key) WHERE request_key IS NOT NULL;
CREATE INDEX run_sets_live ON run_sets (account_id, expires_at) WHERE ended_at IS NULL;
CREATE INDEX run_sets_with_content ON run_sets (ended_at) WHERE content_deleted_at IS NULL;

-- Statuses and outcomes are the numbers of core::RunStatus, core::Outcome, StepStatus and Reason.
CREATE TABLE runs (
  id {key},
  run_set_id BIGINT NOT NULL,
  slice_id BIGINT NOT NULL,
  custom_id_hash BIGINT NOT NULL,
  source_run_id BIGINT,
  status BIGINT NOT NULL,
  outcome BIGINT NOT NULL,
  started BIGINT NOT NULL,
  cancelling BIGINT NOT NULL,
  reserved BIGINT NOT NULL,
  needs BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  parked_for BIGINT NOT NULL,
  since BIGINT NOT NULL
);
-- The runs that are neither running nor succeeded, so that the common path touches no index.
CREATE INDEX runs_unusual ON runs (run_set_id, status, id) WHERE status <> 0 AND status <> 3;
CREATE INDEX runs_topping_up ON runs (run_set_id, id) WHERE status = 1 AND started = 1;
CREATE INDEX runs_by_source ON runs (source_run_id) WHERE source_run_id IS NOT NULL;

CREATE TABLE inputs (id {key}, sealed {bytes} NOT NULL);
CREATE TABLE results (id {key}, is_error BIGINT NOT NULL, sealed {bytes} NOT NULL);   -- each run's output line

CREATE TABLE journal (
  id {key},                                 -- the run's, then 23 bits of sequence
  step BIGINT NOT NULL,
  element BIGINT NOT NULL,
  status BIGINT NOT NULL,
  reason BIGINT NOT NULL,
  recorded_at BIGINT NOT NULL,
  inherited_from BIGINT NOT NULL,
  attempt BIGINT NOT NULL,                  -- 0: no call
  product TEXT NOT NULL,
  model TEXT NOT NULL,
  input_tokens BIGINT NOT NULL,
  cached_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  usage_estimated BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  queued_for BIGINT NOT NULL,
  ran_for BIGINT NOT NULL,
  http_status BIGINT NOT NULL,
  sealed {bytes}                            -- null when there is nothing to say, and after retention
);
CREATE INDEX journal_failures ON journal (step, reason, id) WHERE status = 5;

CREATE TABLE parks (
  id {key},                                 -- the run's, then 8 bits of step
  account_id BIGINT NOT NULL,
  timeout_at BIGINT NOT NULL
);
CREATE INDEX parks_by_account ON parks (account_id, id);

-- Counts are kept as they change, never recounted.
CREATE TABLE run_counts (
  run_set_id BIGINT NOT NULL,
  status BIGINT NOT NULL,
  outcome BIGINT NOT NULL,
  runs BIGINT NOT NULL,
  PRIMARY KEY (run_set_id, status, outcome)
);
CREATE TABLE step_counts (
  run_set_id BIGINT NOT NULL,
  step BIGINT NOT NULL,
  status BIGINT NOT NULL,
  reason BIGINT NOT NULL,
  runs BIGINT NOT NULL,                     -- that are parked, or ended, in this way
  inherited BIGINT NOT NULL,                -- those of them that were carried over
  attempts BIGINT NOT NULL,                 -- this and the rest count what was bought, under any status
  input_tokens BIGINT NOT NULL,
  cached_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  PRIMARY KEY (run_set_id, step, status, reason)
);

-- Who works on what -------------------------------------------------------------------------------------

-- An engine's id is its epoch: it gets a new one whenever it starts over, and every commit checks its row.
CREATE TABLE engines (id {serial}, commits BIGINT NOT NULL, lease_until BIGINT NOT NULL);

-- Consecutive runs of one set, which only their owner writes. A slice goes once they have all ended.
CREATE TABLE slices (
  id {key},                                 -- its first run
  last_run BIGINT NOT NULL,
  run_set_id BIGINT NOT NULL,
  owner BIGINT,
  wake_at BIGINT NOT NULL                   -- while it has no owner, when one of its runs next needs one
);
CREATE INDEX slices_free ON slices (run_set_id, wake_at, id) WHERE owner IS NULL;
CREATE INDEX slices_owned ON slices (owner) WHERE owner IS NOT NULL;

-- Requests for a run's owner to carry out: a cancel, or with `step` a resume.
CREATE TABLE orders (id {serial}, run_id BIGINT NOT NULL, step BIGINT, sealed {bytes});

-- What each engine has queued and in flight. An empty pool is a tool endpoint.
CREATE TABLE backlog (
  engine_id BIGINT NOT NULL,
  run_set_id BIGINT NOT NULL,
  step BIGINT NOT NULL,
  product TEXT NOT NULL,
  pool TEXT NOT NULL,
  queued BIGINT NOT NULL,
  in_flight BIGINT NOT NULL,
  resident_runs BIGINT NOT NULL,
  outage TEXT NOT NULL
);

-- How engines divide a pool's max_in_flight.
CREATE TABLE pool_shares (
  engine_id BIGINT NOT NULL,
  pool TEXT NOT NULL,
  wanted BIGINT NOT NULL,
  taken BIGINT NOT NULL,
  PRIMARY KEY (engine_id, pool)
);

-- As with engines, a keeper's id is its epoch.
CREATE TABLE keepers (id {serial}, lease_until BIGINT NOT NULL, closing BIGINT NOT NULL DEFAULT 0);

-- Pools that are started and stopped on demand, or whose work may spill. Only its keeper decides for each.
CREATE TABLE pools (
  name TEXT PRIMARY KEY,
  serving BIGINT NOT NULL DEFAULT 0,
  spilling BIGINT NOT NULL DEFAULT 0,
  hold TEXT NOT NULL DEFAULT '',
  detail TEXT NOT NULL DEFAULT '',
  latest_start BIGINT,
  keeper_id BIGINT,
  state TEXT NOT NULL DEFAULT 'off',        -- anything else: a machine may be running, and billing
  price BIGINT,
  urged_until BIGINT NOT NULL DEFAULT 0,
  busy_for BIGINT NOT NULL DEFAULT 0,       -- of late, how long it was kept full
  work_done BIGINT NOT NULL DEFAULT 0       -- and how long that work was expected to take
);

CREATE TABLE pool_prices (
  pool TEXT NOT NULL,
  since BIGINT NOT NULL,
  price BIGINT NOT NULL,
  PRIMARY KEY (pool, since)
);
)sql";

}  // namespace otium::store
