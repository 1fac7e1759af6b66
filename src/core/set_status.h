#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "core/run.h"

namespace otium::core {

using StatusAndOutcome = std::pair<RunStatus, Outcome>;

// How many of a set's items have each status and outcome.
struct RunCounts {
  std::map<StatusAndOutcome, std::int64_t> runs;

  std::int64_t with(RunStatus status) const;
  std::int64_t ended() const;
};

// How a run set ends, once all its runs have.
StatusAndOutcome final_status_of_set(RunCounts items, std::optional<StatusAndOutcome> set_run,
                                     std::optional<Outcome> cancelled_for);

}  // namespace otium::core
