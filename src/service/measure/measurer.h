#pragma once

#include <map>
#include <optional>
#include <vector>

#include "estimate/measurements.h"
#include "estimate/seen_requests.h"
#include "estimate/walk.h"
#include "service/context.h"
#include "service/measure/shortcut_sample.h"
#include "service/reuse/replay.h"

namespace otium::service {

// Compares what items' inputs alone would lead one to expect with what their stored answers show. It is given
// replays, so an answer counts only if the rule of reuse would let it serve that request today.
class Measurer {
 public:
  // `terms` must outlive it.
  explicit Measurer(const core::Terms& terms);

  // Passes over a run that has found no answer.
  void add(const Replay& replay);

  // Without speeds and shortcuts.
  const estimate::Measurements& so_far() const { return found_; }

  // With the speed of each step in the run set that bought most of its answers, and with what shortcuts
  // would do in a run set of so many `rows`.
  estimate::Measurements finish(store::Sql& sql, const config::Config& config, std::int64_t rows) const;

 private:
  // The first tries at one step that one run set bought.
  struct Purchase {
    std::int64_t answers = 0;
    Id example = 0;  // the journal's key of one of them
  };

  void add_step(const Replay& replay, int step, const estimate::Work& expected);
  void add_list_row(const core::Run& run, int set_step);
  bool is_bought(int step, const std::optional<core::RequestId>& request);
  void add_answer(estimate::Consumption& used, const core::Entry& entry);

  const core::Terms& terms_;
  estimate::Walk walk_;
  estimate::SeenRequests shared_requests_;
  estimate::Measurements found_;
  std::vector<std::map<Id, Purchase>> purchases_;  // by step and run set
  std::map<int, ShortcutSample> samples_;          // by step
};

}  // namespace otium::service
