#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "learning/study.h"
#include "store/open_set.h"
#include "store/tables/runs.h"

// The shortcut of one step in one run set. Its row is made by the commit that brings the first run to it.
// Engines then only count arrivals, and all else is written by the keeper.
namespace otium::store {

constexpr Id shortcut_key(Id run_set, int step) { return run_set << step_bits | step; }

// What users are told. It outlasts retention.
struct ShortcutFindings {
  std::int64_t audited = 0;
  std::int64_t disagreed = 0;
  std::int64_t most_wrong = 0;    // of the learned outputs, at the promised confidence
  std::int64_t spared_calls = 0;  // fewer than the learned rows, where equal ones would have shared a call
  std::vector<std::size_t> rare_choices;  // places in plan::Shortcut::choices
};

struct Shortcut {
  Id run_set = 0;
  int step = 0;
  std::int64_t revision = 0;
  std::int64_t arrived = 0;   // the runs that have reached it
  std::int64_t surveyed = 0;  // those of them that the keeper has seen
  bool is_open = false;       // some of those are undecided
  bool is_abandoned = false;  // every run that is undecided, now or later, is asked
  // Of all its requests and settings, once every row is decided. Another run set with the same takes its
  // decisions.
  std::optional<std::int64_t> digest;
  ShortcutFindings findings;

  Id key() const { return shortcut_key(run_set, step); }
};

// How long its rounds have taken.
struct RoundTimes {
  Instant began_at;  // the latest
  Duration longest{};
  std::optional<Duration> latency;  // the least that one call can have taken
};

// What the keeper knows besides, which is sealed.
struct ShortcutState {
  double agreement = 1;
  double confidence = 1;
  std::vector<std::string> answers;  // by label, as the model first wrote each
  learning::History history;
  RoundTimes times;
};

void count_arrivals(Sql& sql, Id run_set, int step, std::int64_t runs);

std::vector<Shortcut> read_shortcuts(Sql& sql, Id run_set);

// Those of running sets that have undecided rows, in the order of their sets and steps.
std::vector<Shortcut> read_undecided_shortcuts(Sql& sql, Instant now);

// Those with this digest whose decisions the set may take, the newest first.
std::vector<Shortcut> find_shortcuts(Sql& sql, const RunSet& set, std::int64_t digest);

// The newest decided shortcuts of run sets with `row_count` rows whose decisions the set may take.
std::vector<Shortcut> find_shortcuts_by_size(Sql& sql, const RunSet& set, std::int64_t row_count);

ShortcutState read_state(Sql& sql, const Key& key, const Shortcut& shortcut);

// Each raises the revision. It aborts with `shortcut_outdated` if another keeper has done that since the
// shortcut was read, and else holds the lock on the engines.
void save_shortcut(Sql& sql, const Key& key, const Shortcut& shortcut, const ShortcutState& state);
void abandon_shortcut(Sql& sql, const RunSet& set, const Shortcut& shortcut);
inline constexpr std::string_view shortcut_outdated = "shortcut_outdated";

// Whether nothing more will happen in the set until a shortcut decides, money comes or a park ends.
bool is_standing_still(Sql& sql, const RunSet& set, Instant now);

// For retention.
void delete_shortcut_content(Sql& sql, const RunSet& set);

}  // namespace otium::store
