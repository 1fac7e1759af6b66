#pragma once

#include "base/crypto.h"
#include "core/run.h"
#include "store/sql/sql.h"
#include "store/tables/run_sets.h"
#include "store/vault.h"

namespace otium::store {

// A run set with all that is needed to read and run its runs. `row` is as it was when it was opened.
struct OpenSet {
  RunSet row;
  core::Terms terms;
  Key key;
};

core::ReuseRules reuse_rules_of(const RunSet& row);

// Compiles the pinned workflow and reads the pinned assets, or takes them from the few used last.
OpenSet open_set(Sql& sql, Vault& vault, RunSet row);

}  // namespace otium::store
