#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "estimate/estimator.h"
#include "service/measure/measurer.h"
#include "service/measure/shortcut_rerun.h"
#include "service/reuse/item_identity.h"
#include "service/reuse/replay.h"
#include "service/submit/draft.h"
#include "service/submit/line_errors.h"
#include "store/commit/staging.h"
#include "tables/conversion.h"

namespace otium::service {

inline constexpr std::int64_t max_runs_in_set = 2'000'000;

// What a draft would pin and cost.
struct SetEstimate {
  estimate::Totals totals;
  LineErrors input_errors;
  std::optional<std::string> workflow;  // absent for ordinary lines
  std::optional<std::int64_t> workflow_version;
  std::optional<std::int64_t> asset_version;
  std::string completion_window;
  Money reservation;                              // what the items must reserve for none of them to be held
  std::optional<tables::ConversionReport> table;  // if the items came from one
  std::shared_ptr<const plan::Plan> plan;
  plan::PriceList prices;
};

// Makes a run set from a draft and its runs, whether they come from a file, a table or an earlier set. It
// takes each run as far as stored answers do, and prices the rest.
//
// Call `begin`, then `add_items` or else `add_again` and `finish`, and then `accept`. A builder that is
// destroyed before `accept` leaves nothing behind.
class SetBuilder {
 public:
  enum class Purpose : std::uint8_t { estimate, stage, stage_and_estimate };

  // Gives a source of the same items, from the first, whenever it is called.
  using Items = std::function<Result<tables::ItemSource>()>;
  // Is shown a run as stored answers have left it.
  using Observer = std::function<void(const core::Run&)>;

  SetBuilder(const Context& context, Draft draft);
  SetBuilder(const SetBuilder&) = delete;
  SetBuilder& operator=(const SetBuilder&) = delete;

  // With `stage`, runs are written to the store, unseen, as they come.
  Result<> begin(Purpose purpose, std::int64_t most_runs);

  // Reads the items twice if the set takes answers from the whole account.
  Result<> add_items(const Items& items);

  // In place of that: how far stored answers take the item with this id. Nullopt when there is none.
  Result<std::optional<Replay>> replay_item(const Items& items, std::string_view custom_id);

  // Adds the item of an earlier run of the same job. Its input is checked again, unless it has a `problem`.
  // The observer may be called as late as in `finish`.
  Result<> add_again(const store::StoredRun& earlier, Id source, std::string problem, Observer observer);
  Result<> finish();

  // `last_step` runs in the transaction that accepts the set, and may refuse. Gives the number of held runs.
  Result<std::int64_t> accept(const std::function<Result<>(store::Sql&)>& last_step);

  const Draft& draft() const { return draft_; }
  const store::OpenSet& set() const { return set_; }
  void leave_out_set_step(int step);  // From the estimate.
  std::int64_t runs() const { return runs_; }
  std::int64_t invalid_inputs() const { return invalid_inputs_; }
  std::int64_t reused_steps() const { return reused_steps_; }
  std::int64_t open_steps() const { return open_steps_; }  // at most: a condition may yet skip some

  // Refuses when every input is invalid.
  Result<> require_a_valid_input() const;
  SetEstimate estimate() const;
  // The same, corrected by what stored answers show. Requires Purpose::estimate and `add_items`.
  Result<SetEstimate> measured_estimate() const;

 private:
  struct PendingRun {
    Replay replay;
    store::NewRun row;
    Observer observer;
  };

  Result<> begin_shortcut_rerun(std::int64_t row_count);
  const estimate::Estimator& select_estimator() const;
  Result<> check_price(const plan::Price* unpriced) const;
  Result<> record_product(std::string_view product);
  Result<PendingRun> new_run(tables::Item item);
  void identify(PendingRun& pending, ItemIdentity identity) const;
  bool may_find_answers(const PendingRun& pending) const;
  Result<> add(PendingRun pending);
  void count(const Replay& replay);
  Result<> stage(PendingRun& pending);

  const Context& context_;
  Draft draft_;
  store::OpenSet set_;
  core::Answerers answerers_;
  estimate::Estimator estimator_;
  std::optional<Measurer> measurer_;
  std::optional<ShortcutRerunEstimate> shortcut_rerun_;
  std::unique_ptr<store::Staging> staging_;
  bool is_estimating_ = true;
  bool may_find_shared_answers_ = false;
  std::vector<PendingRun> page_;  // to be replayed together
  std::size_t page_bytes_ = 0;
  LineErrors input_errors_;
  plan::PriceList ordinary_prices_;
  Money reservation_;
  std::int64_t runs_ = 0;
  std::int64_t invalid_inputs_ = 0;
  std::int64_t reused_steps_ = 0;
  std::int64_t open_steps_ = 0;
};

}  // namespace otium::service
