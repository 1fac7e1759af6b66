#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/run.h"
#include "core/set_status.h"
#include "plan/catalog.h"
#include "store/sql/sql.h"

namespace otium::store {

struct RunSet {
  Id id = 0;
  Id account = 0;
  std::optional<Id> workflow_version;  // absent for an ordinary batch
  std::optional<Id> asset_version;
  std::string endpoint;
  std::string completion_window;
  plan::PriceList prices;
  std::optional<Id> input_file;  // absent when there is no batch behind it
  std::optional<Duration> output_lifetime;
  std::optional<Id> source;              // what it continues or reruns
  std::optional<Id> job_id;              // the run set that began its job, unless that is itself
  std::optional<Id> first_set_id;        // likewise for its chain of continuations, which a rerun begins anew
  std::vector<std::string> steps_again;  // as core::ReuseRules::forced
  bool reuses_account = false;           // it takes answers from all the account's run sets
  bool is_disposable = false;            // `exec` made it, and will keep only the answers that it bought
  bool has_labels = true;                // false until the answers that it stored in format 1 are labelled
  bool shares_prefixes = false;          // some of its items' prompts share a start that not all of them do
  std::optional<Money> max_cost;
  Money unconfirmed_cost;  // These two as in store::SetBudget.
  std::int64_t added_output_limit = 0;
  core::ShortcutMode shortcut_mode = core::ShortcutMode::usual;
  std::optional<std::string> request_key;
  Id first_run = 0;
  std::int64_t total = 0;
  Instant created_at;
  Instant expires_at;
  std::optional<Instant> cancelled_at;
  bool hit_cost_limit = false;        // that is why it was cancelled
  std::optional<std::string> damage;  // or this: what could not be loaded
  std::optional<Instant> ended_at;
  core::RunStatus status = core::RunStatus::running;
  core::Outcome outcome = core::Outcome::none;
  std::optional<Id> output_file;
  std::optional<Id> error_file;
  std::optional<Instant> content_deleted_at;

  Id job() const { return job_id.value_or(id); }
  Id first_set() const { return first_set_id.value_or(id); }
  bool is_continuation() const { return request_key && request_key->starts_with("continue:"); }
  Id last_item() const { return first_run + total - 1; }
  Id set_run() const { return first_run + total; }  // its row appears when the items have ended
};

// The accepted run sets that `clause` picks, such as "account_id = $1 ORDER BY id DESC LIMIT 20".
std::vector<RunSet> select_run_sets(Sql& sql, std::string_view clause, Values values);
std::optional<RunSet> find_run_set(Sql& sql, Id id);
std::optional<RunSet> find_set_of_run(Sql& sql, Id run);

// Writes a run set that is not yet accepted, and gives its id. That is `set.id`, if one was set aside for it.
Id insert_run_set(Sql& sql, const RunSet& set);

// Marks a live run set as cancelled. Its engines end the runs.
void request_cancel(Sql& sql, const RunSet& set, Instant now);

// The same, because its next call could pass `max_cost`. The caller holds the account's lock.
void stop_at_cost_limit(Sql& sql, Id set, Instant now);
// The same, because some of it cannot be loaded. The caller holds the account's lock.
void stop_for_damage(Sql& sql, Id set, std::string_view damage, Instant now);

// For a run set that no engine has loaded.
void set_max_cost(Sql& sql, Id set, std::optional<Money> max_cost);  // Also clears `unconfirmed_cost`.
void update_budget(Sql& sql, Id set, Money unconfirmed_cost, std::int64_t added_output_limit);
void set_prices(Sql& sql, Id set, const plan::PriceList& prices);

void mark_labelled(Sql& sql, Id set);

// Counts lines that were added to `results` towards the sizes of a batch's two files.
void add_result_bytes(Sql& sql, Id set, std::int64_t output_bytes, std::int64_t error_bytes);

// The continuations and reruns that were made from this very set, oldest first.
std::vector<RunSet> find_successors(Sql& sql, const RunSet& set);

}  // namespace otium::store
