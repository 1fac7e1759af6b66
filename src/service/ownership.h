#pragma once

#include <string_view>

#include "service/context.h"
#include "store/tables/runs.h"

// Finding what an account owns. Another account's id is answered as one that does not exist.
namespace otium::service {

Result<store::RunSet> find_own_set(store::Sql& sql, Id account, Id run_set);
Result<store::RunSet> find_own_set_of_run(store::Sql& sql, Id account, Id run);
Result<int> find_step(const plan::Plan& plan, std::string_view key);

// For reading statuses and results, which needs no assets.
store::OpenSet open_without_assets(const Context& context, store::Sql& sql, const store::RunSet& set);

// A step of a run, with all that its templates and validators can read.
struct RunStep {
  store::OpenSet set;
  store::StoredRun stored;
  int step = 0;
};
Result<RunStep> open_run_step(const Context& context, store::Sql& sql, Id account, Id run,
                              std::string_view key);

// Refuses with `content_purged` once retention has reached the set.
Result<> require_content(store::Sql& sql, const store::RunSet& set);

}  // namespace otium::service
