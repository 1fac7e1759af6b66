#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/shortcuts/shortcut_digest.h"
#include "estimate/estimator.h"
#include "service/context.h"
#include "service/reuse/replay.h"
#include "store/shortcuts/decisions.h"

namespace otium::service {

// The estimate of a run set on the assumption that its shortcuts take the decisions of the latest run set of
// the same size. Only the digests of all rows show whether they will, so it is made beside the usual
// estimate.
class ShortcutRerunEstimate {
 public:
  // `set` must outlive it. `estimator` has no runs yet.
  ShortcutRerunEstimate(const Context& context, store::Sql& sql, const store::OpenSet& set,
                        std::int64_t row_count, estimate::Estimator estimator);

  bool has_decisions() const { return !steps_.empty(); }

  // Takes the next rows in their order, not yet replayed.
  void add_rows(store::Sql& sql, const core::Answerers& answerers, std::span<Replay> rows);

  // Whether the rows that were added are those of the earlier run set.
  bool is_confirmed() const;
  estimate::Estimator& estimator() { return estimator_; }
  const estimate::Estimator& estimator() const { return estimator_; }

 private:
  struct DecidedStep {
    int step = 0;
    std::int64_t expected_digest = 0;
    engine::ShortcutDigest digest;
    std::vector<store::Mark> marks;
    std::vector<std::shared_ptr<const std::string>> answers;  // By label.
  };

  void add_replayed_row(const Replay& replay);

  const store::OpenSet& set_;
  estimate::Estimator estimator_;
  std::vector<DecidedStep> steps_;
  std::size_t row_count_ = 0;
};

}  // namespace otium::service
