#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/open_set.h"
#include "store/tables/runs.h"

// What the API asks about run sets and runs. No query here reads more than a bounded page of content.
namespace otium::store {

// The names behind the ids that a run set pinned.
struct Pins {
  std::optional<std::string> workflow;
  std::optional<std::int64_t> workflow_version;
  std::optional<std::string> asset_bundle;
  std::optional<std::int64_t> asset_version;
  std::int64_t asset_bytes = 0;
  bool assets_purged = false;
};
Pins read_pins(Sql& sql, const RunSet& set);

// The name of the file that the set's job was submitted as, if it came from one.
std::optional<std::string> read_filename(Sql& sql, Id run_set);

// Newest first: the account's run sets whose file or workflow has `text` in its name, in either case.
std::vector<RunSet> search_run_sets(Sql& sql, Id account, std::string_view text, Id below,
                                    std::int64_t limit);

// What the first few held runs of a set have yet to reserve, in the order in which they start.
std::vector<Money> read_needs_of_held_runs(Sql& sql, Id run_set, std::int64_t limit);

// A batch's metadata, or the answer that a continuation or a rerun gave. Null when there is none or it is
// damaged.
Json read_note(Sql& sql, const Key& key, Id run_set);
void write_note(Sql& sql, const Key& key, Id run_set, const Json& note);

// {name, columns, …} of the table that a run set's items came from. Null when there was none, or after
// retention.
Json read_table(Sql& sql, const Key& key, Id run_set);
void write_table(Sql& sql, const Key& key, Id run_set, const Json& table);

// Where a page of runs that begins at `first` should end, so that `read_runs` takes a few megabytes.
Id end_of_page(Sql& sql, Id first, Id last);
Id end_of_inputs_page(Sql& sql, Id first, Id last);  // the same for `read_inputs`

// Gives the output lines of one page, in order, and then the id at which the next page begins.
Id read_results(Sql& sql, const Key& key, Id first, Id last,
                const std::function<void(Id run, std::string_view line, bool is_error)>& reader);

// What `inputs` has of a run. All are empty where it is damaged.
struct StoredInput {
  std::string_view custom_id;
  std::string_view input;  // JSON, as is the next
  std::string_view cells;
};
void read_inputs(Sql& sql, const Key& key, Id first, Id last,
                 const std::function<void(Id run, StoredInput)>& reader);

struct StepEnding {
  int step = 0;
  StepStatus status = StepStatus::failed;
  Reason reason = Reason::none;
};
struct RunQuery {
  Id first = 0;
  Id last = 0;
  std::int64_t limit = 0;
  std::optional<core::RunStatus> status;
  std::optional<std::int64_t> custom_id_hash;
  std::optional<StepEnding> ending;
};
std::vector<Id> select_runs(Sql& sql, Id run_set, const RunQuery& query);

// The first stretch of consecutive runs that did not succeed, up to a page long.
std::optional<std::pair<Id, Id>> find_unsuccessful_runs(Sql& sql, Id first, Id last);

// What can be read of a run without its plan and its journal: its state, and its custom id and input unless
// they are damaged. It has no steps.
std::optional<StoredRun> find_run_without_steps(Sql& sql, const Key& key, Id run);

std::optional<core::StatusAndOutcome> find_run_status(Sql& sql, Id run);
std::optional<Id> find_source_of_run(Sql& sql, Id run);
std::vector<Id> select_parks(Sql& sql, Id account, Id after, std::int64_t limit);  // their keys

}  // namespace otium::store
