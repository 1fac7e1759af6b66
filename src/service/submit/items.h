#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "estimate/totals.h"
#include "service/context.h"
#include "service/submit/set_builder.h"
#include "tables/item.h"

// Run sets that are made without a file, as `otiumctl exec` makes them.
namespace otium::service {

struct ItemsRequest {
  std::string workflow;           // `name` or `name@3`
  std::string completion_window;  // empty: the catalog's default

  std::optional<std::string> request_key;
  bool reuse = false;  // these as in store::RunSet
  bool is_disposable = false;
  bool requires_latest_model = false;  // For an estimate, as in core::ReuseRules.
  bool has_set_step_answers = false;   // For an estimate: the set steps will make no call.
  std::optional<Id>
      first_set;  // that it goes on from, so that even steps with `reuse: never` keep their answers
  std::optional<Money> max_cost;
  core::ShortcutMode shortcut_mode = core::ShortcutMode::usual;
};

struct Submission {
  Id run_set = 0;
  std::int64_t runs = 0;
  std::int64_t invalid_inputs = 0;
  std::int64_t held_runs = 0;
  std::int64_t reused_steps = 0;  // summed over the items, as is the next
  std::int64_t open_steps = 0;    // at most: a condition may yet skip some
};

// An item that breaks the input schema fails alone. The rest is refused as a batch would be.
Result<Submission> submit_items(const Context& context, Id account, const ItemsRequest& request,
                                const SetBuilder::Items& items);

// Creates nothing. Estimates the work that stored answers leave.
Result<estimate::Totals> estimate_items(const Context& context, Id account, const ItemsRequest& request,
                                        const SetBuilder::Items& items);

struct ReplayedItem {
  core::Terms terms;
  core::Run run;
  core::Journal journal;
};

// Creates nothing. Takes the item with this id as far as stored answers do, even those of steps with
// `reuse: never`. Nullopt when no item has the id.
Result<std::optional<ReplayedItem>> replay_item(const Context& context, Id account, ItemsRequest request,
                                                const SetBuilder::Items& items, std::string_view custom_id);

}  // namespace otium::service
