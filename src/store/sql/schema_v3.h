#pragma once

#include <string_view>

namespace otium::store {

// The placeholders are those of schema_v2.h.
inline constexpr std::string_view schema_v3 = R"sql(
-- Cost limits: see store::SetBudget.
ALTER TABLE run_sets ADD COLUMN unconfirmed_cost BIGINT NOT NULL DEFAULT 0;
ALTER TABLE run_sets ADD COLUMN added_output_limit BIGINT NOT NULL DEFAULT 0;

-- Provider batches: see store/provider/batches.h ----------------------------------------------------------

ALTER TABLE provider_batches ADD COLUMN blocked_at BIGINT;   -- when an error that needs the operator last occurred
ALTER TABLE run_sets ADD COLUMN batch_direct_calls BIGINT NOT NULL DEFAULT 0;   -- sent directly despite `batch_api`
ALTER TABLE run_sets ADD COLUMN batch_extra_cost BIGINT NOT NULL DEFAULT 0;     -- of those, against the batch price

-- Resolved models: see store/resolved_models.h ------------------------------------------------------------

CREATE TABLE resolved_models (
  account_id BIGINT NOT NULL,
  answerer BIGINT NOT NULL,
  model TEXT NOT NULL,
  resolved_at BIGINT NOT NULL,              -- when the answerer last changed to this model
  is_superseded BIGINT NOT NULL DEFAULT 0,  -- 1: its answers are not reused
  is_accepted BIGINT NOT NULL DEFAULT 0,    -- 1: its answers may be mixed with those of other accepted models
  PRIMARY KEY (account_id, answerer, model)
);

-- The models of a run set's answers, billed or reused.
CREATE TABLE run_set_models (
  run_set_id BIGINT NOT NULL,
  answerer BIGINT NOT NULL,
  model TEXT NOT NULL,
  PRIMARY KEY (run_set_id, answerer, model)
);
)sql";

}  // namespace otium::store
