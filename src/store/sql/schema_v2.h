#pragma once

#include <string_view>

namespace otium::store {

// The placeholders are those of schema_v1.h, and {clustered} keeps a table's rows in its primary key's order.
inline constexpr std::string_view schema_v2 = R"sql(
-- Reuse: see store/tables/answers.h -----------------------------------------------------------------------

-- Where the journal has an answer. The answers of an item stand together, and items are numbered in order, so
-- that a commit touches few pages.
CREATE TABLE answers (
  item BIGINT NOT NULL,                     -- or, below 1, whose they are when they are no item's
  request BIGINT NOT NULL,                  -- a keyed hash
  job BIGINT NOT NULL,
  entry BIGINT NOT NULL,
  origin BIGINT NOT NULL,                   -- the entry that bought it, of which `entry` may be a copy
  PRIMARY KEY (item, request, job, entry)
) {clustered};
INSERT INTO counters VALUES ('recent_shared_answers', 0);
ALTER TABLE journal ADD COLUMN request BIGINT;   -- as in `answers`; null when no row there points to it

-- What a later submission recognises an item by. Both hashes are keyed.
CREATE TABLE items (
  id {key},                                 -- of the run that brought it
  name BIGINT NOT NULL,
  input BIGINT NOT NULL,
  item BIGINT NOT NULL,                     -- as in `answers`
  replaces BIGINT                           -- the name of an equal row that had gone, whose answers it took
);
ALTER TABLE runs ADD COLUMN item BIGINT;    -- null: it is new, and its answers are stored under the run's id

-- The shared requests that each engine is asking, so that the others wait for the answer.
CREATE TABLE requests_in_flight (request {key}, engine_id BIGINT NOT NULL);

ALTER TABLE run_sets ADD COLUMN job_id BIGINT;         -- the first run set of its job; null: itself
ALTER TABLE run_sets ADD COLUMN first_set_id BIGINT;   -- the start of its chain of continuations; null: itself
ALTER TABLE run_sets ADD COLUMN reuses_account BIGINT NOT NULL DEFAULT 0;
ALTER TABLE run_sets ADD COLUMN is_disposable BIGINT NOT NULL DEFAULT 0;
ALTER TABLE run_sets ADD COLUMN has_labels BIGINT NOT NULL DEFAULT 0;   -- 0: its answers are of format 1
CREATE INDEX run_sets_by_job ON run_sets (job_id, id) WHERE job_id IS NOT NULL;

ALTER TABLE step_counts ADD COLUMN reused BIGINT NOT NULL DEFAULT 0;
ALTER TABLE step_counts ADD COLUMN saved BIGINT NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN reused BIGINT NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN saved BIGINT NOT NULL DEFAULT 0;

-- Format 1 knew only what each continuation or rerun was made from. Its `exec` gave its run sets a source too,
-- but no request key.
WITH RECURSIVE line (id, job, first_set) AS (
  SELECT id, id, id FROM run_sets WHERE source_run_set_id IS NULL
  UNION ALL
  SELECT s.id, line.job, CASE WHEN s.request_key LIKE 'continue:%' THEN line.first_set ELSE s.id END
  FROM line JOIN run_sets s ON s.source_run_set_id = line.id WHERE s.request_key IS NOT NULL)
UPDATE run_sets SET job_id = line.job, first_set_id = line.first_set FROM line
WHERE run_sets.id = line.id AND line.id <> line.job;

WITH RECURSIVE line (id, item) AS (
  SELECT r.id, r.source_run_id FROM runs r
  JOIN run_sets s ON s.id = r.run_set_id JOIN runs earlier ON earlier.id = r.source_run_id
  WHERE r.source_run_id IS NOT NULL AND s.job_id IS NOT NULL AND earlier.source_run_id IS NULL
  UNION ALL
  SELECT r.id, line.item FROM line JOIN runs r ON r.source_run_id = line.id)
UPDATE runs SET item = line.item FROM line WHERE runs.id = line.id;

-- Cost limits -------------------------------------------------------------------------------------------

ALTER TABLE run_sets ADD COLUMN max_cost BIGINT;
ALTER TABLE run_sets ADD COLUMN hit_cost_limit BIGINT NOT NULL DEFAULT 0;   -- 1: that is why it was cancelled

-- Containment -------------------------------------------------------------------------------------------

ALTER TABLE run_sets ADD COLUMN damage TEXT;   -- what could not be loaded, for which it was stopped
ALTER TABLE slices ADD COLUMN bytes BIGINT NOT NULL DEFAULT 0;   -- about what its runs take in memory

-- Administration ----------------------------------------------------------------------------------------

-- The requests with an Idempotency-Key that were carried out, other than those that made a run set.
CREATE TABLE idempotency_keys (
  account_id BIGINT NOT NULL,
  key_hash TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  PRIMARY KEY (account_id, key_hash)
);

ALTER TABLE pools ADD COLUMN is_stopped BIGINT NOT NULL DEFAULT 0;   -- 1: an admin keeps it off
ALTER TABLE backlog ADD COLUMN runs_in_flight TEXT NOT NULL DEFAULT '';   -- their ids, separated by spaces

ALTER TABLE deliveries ADD COLUMN sealed_url {bytes};   -- where its last attempt went
CREATE INDEX deliveries_failed ON deliveries (account_id, id) WHERE due_at IS NULL AND delivered_at IS NULL;

ALTER TABLE run_sets ADD COLUMN filename TEXT;   -- of the file that its job came from, which may be gone
UPDATE run_sets SET filename = files.filename FROM run_sets origin, files
WHERE origin.id = coalesce(run_sets.job_id, run_sets.id) AND files.id = origin.input_file_id;

-- Hosted providers --------------------------------------------------------------------------------------

ALTER TABLE step_counts ADD COLUMN reasoning_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE step_counts ADD COLUMN elements BIGINT NOT NULL DEFAULT 0;
ALTER TABLE backlog ADD COLUMN unanswered_for BIGINT NOT NULL DEFAULT 0;
CREATE INDEX backlog_by_run_set ON backlog (run_set_id);

-- Provider batches: see store/provider/batches.h ----------------------------------------------------------

ALTER TABLE run_sets ADD COLUMN batch_saved BIGINT NOT NULL DEFAULT 0;   -- against the price of direct calls

CREATE TABLE provider_batches (
  id {serial},
  run_set_id BIGINT NOT NULL,
  pool TEXT NOT NULL,
  kind TEXT NOT NULL,
  model TEXT NOT NULL,
  endpoint BIGINT NOT NULL,
  answerer BIGINT NOT NULL,
  opened_at BIGINT NOT NULL,
  latest_start BIGINT NOT NULL,
  direct_time BIGINT NOT NULL,
  lines BIGINT NOT NULL DEFAULT 0,
  bytes BIGINT NOT NULL DEFAULT 0,
  tokens BIGINT NOT NULL DEFAULT 0,
  revision BIGINT NOT NULL DEFAULT 0,
  state BIGINT NOT NULL DEFAULT 0,
  is_withdrawn BIGINT NOT NULL DEFAULT 0,
  input_file TEXT NOT NULL DEFAULT '',
  asked_at BIGINT NOT NULL DEFAULT 0,
  remote_id TEXT NOT NULL DEFAULT '',
  is_guess BIGINT NOT NULL DEFAULT 0,
  strangers TEXT NOT NULL DEFAULT '[]',     -- JSON, as is the next
  leftovers TEXT NOT NULL DEFAULT '[]',
  finished BIGINT NOT NULL DEFAULT 0,
  trouble TEXT NOT NULL DEFAULT ''
);
CREATE INDEX provider_batches_by_set ON provider_batches (run_set_id, state);

-- A task that waits for a provider batch.
CREATE TABLE provider_calls (
  id {key},                                 -- of the journal entry that submitted it
  batch_id BIGINT NOT NULL,                 -- 0: that batch had already gone
  follows BIGINT NOT NULL,                  -- 1: it has no line, and waits for that of an equal request
  run_set_id BIGINT NOT NULL,
  slice_id BIGINT NOT NULL,
  step BIGINT NOT NULL,
  element BIGINT NOT NULL,
  request BIGINT,                           -- as in `requests_in_flight`, if others may follow it
  stake BIGINT NOT NULL,
  bytes BIGINT NOT NULL,
  tokens BIGINT NOT NULL
);
CREATE INDEX provider_calls_by_batch ON provider_calls (batch_id, follows, id);
CREATE INDEX provider_calls_by_request ON provider_calls (request) WHERE request IS NOT NULL;

-- The body of a call's request while `status` is 0, and then that of its reply.
CREATE TABLE provider_lines (id {key}, status BIGINT NOT NULL, sealed {bytes} NOT NULL);

-- The sums of `provider_calls`.
CREATE TABLE provider_counts (
  run_set_id BIGINT NOT NULL,
  step BIGINT NOT NULL,
  calls BIGINT NOT NULL,
  stake BIGINT NOT NULL,
  PRIMARY KEY (run_set_id, step)
);

-- Order by prefix: see store/commit/prefix_order.h -------------------------------------------------------

ALTER TABLE run_sets ADD COLUMN shares_prefixes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE slices ADD COLUMN members {bytes};   -- see store/commit/slices.h; null or empty: consecutive runs

-- Tables: see service/submit/table_file.h -----------------------------------------------------------------

ALTER TABLE run_sets ADD COLUMN sealed_table {bytes};   -- its name and columns; the cells are in `inputs`

-- A batch whose table is still to be checked, or never became a run set.
CREATE TABLE table_checks (
  id {key},                                 -- that its run set will have
  account_id BIGINT NOT NULL,
  request_key TEXT NOT NULL,
  state BIGINT NOT NULL DEFAULT 0,
  created_at BIGINT NOT NULL,
  ended_at BIGINT,
  claims BIGINT NOT NULL DEFAULT 0,
  claimed_until BIGINT NOT NULL DEFAULT 0,
  sealed {bytes} NOT NULL
);
CREATE INDEX table_checks_by_account ON table_checks (account_id, id);

-- Shortcuts: see store/shortcuts ------------------------------------------------------------------------

ALTER TABLE run_sets ADD COLUMN shortcut_mode BIGINT NOT NULL DEFAULT 0;

CREATE TABLE shortcuts (
  id {key},                                 -- the run set's, then 8 bits of step
  run_set_id BIGINT NOT NULL,
  step BIGINT NOT NULL,
  revision BIGINT NOT NULL DEFAULT 0,
  arrived BIGINT NOT NULL,
  surveyed BIGINT NOT NULL DEFAULT 0,
  is_open BIGINT NOT NULL DEFAULT 0,
  is_abandoned BIGINT NOT NULL DEFAULT 0,
  digest BIGINT,                            -- a keyed hash
  audited BIGINT NOT NULL DEFAULT 0,
  disagreed BIGINT NOT NULL DEFAULT 0,
  most_wrong BIGINT NOT NULL DEFAULT 0,
  spared_calls BIGINT NOT NULL DEFAULT 0,
  rare_choices TEXT NOT NULL DEFAULT '[]',  -- JSON
  sealed_answers {bytes},                   -- all that an engine needs of the next
  sealed {bytes}
);
CREATE INDEX shortcuts_by_set ON shortcuts (run_set_id);
CREATE INDEX shortcuts_by_digest ON shortcuts (digest) WHERE digest IS NOT NULL;

-- Two bytes for each row of the run set.
CREATE TABLE shortcut_pages (
  shortcut_id BIGINT NOT NULL,
  page BIGINT NOT NULL,
  sealed {bytes} NOT NULL,
  PRIMARY KEY (shortcut_id, page)
);
)sql";

}  // namespace otium::store
