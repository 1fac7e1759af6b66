#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "service/context.h"
#include "service/views/shortcuts.h"
#include "store/open_set.h"
#include "store/tables/counts.h"

namespace otium::service {

// Why work is waiting.
struct Hold {
  std::optional<int> step;  // absent: whole runs wait, for money
  std::string reason;
  std::int64_t runs = 0;
  std::optional<Instant> latest_start;
  std::string detail;
  std::optional<Money> needed;  // of a hold for money: about how much more would start all its runs at once
  // Of a hold for provider batches: the latest error that only the operator can resolve, and when it
  // occurred.
  std::string blocking_error;
  std::optional<Instant> blocked_at;
};

// Where the runs of a set stand in one step.
struct StepProgress {
  std::vector<store::StepCount> settled;  // parked or ended, by reason
  std::int64_t pending = 0;
  std::int64_t ready = 0;
  std::int64_t running = 0;
  std::vector<Id> runs_in_flight;  // as the engines last reported them
  std::optional<ShortcutView> shortcut;

  store::Purchases bought() const;
  store::Savings savings() const;
  std::int64_t inherited() const;  // the runs that took the step's result over from an earlier run
};

// Made from the set's stored counts and the engines' backlogs, so no run is read.
struct SetProgress {
  core::RunCounts runs;
  std::vector<StepProgress> steps;
  std::vector<Hold> holds;

  store::Purchases bought() const;
  store::Savings savings() const;
};

store::Purchases total_bought(const std::vector<store::StepCount>& counts);

SetProgress read_progress(const Context& context, store::Sql& sql, const store::OpenSet& set);

}  // namespace otium::service
