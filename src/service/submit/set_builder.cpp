#include "service/submit/set_builder.h"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include <fmt/core.h>

#include "base/footprint.h"
#include "core/output.h"
#include "core/pricing.h"
#include "engine/batches/direct_plan.h"
#include "engine/spending/answerers.h"
#include "service/measure/earlier_items.h"
#include "service/reuse/old_answers.h"
#include "service/submit/price_check.h"
#include "store/tables/run_queries.h"

namespace otium::service {

namespace {

constexpr std::size_t bytes_in_page = std::size_t{2} << 20;

bool has_shared_step(const core::Terms& terms) {
  for (int step = 0; step < terms.step_count(); ++step) {
    if (core::shares_answers(terms, step)) return true;
  }
  return false;
}

// A shortcut and a provider's batch each give their results for runs in the order of the items, which would
// then be scattered over all the slices. Neither would gain from another order.
bool may_reorder(const config::Config& config, const core::Terms& terms) {
  const auto goes_in_batches = [&](const plan::Product& product) {
    const bool is_used =
        terms.is_ordinary() || std::ranges::contains(terms.plan->steps, product.name, &plan::Step::product);
    return is_used && engine::find_batch_pool(config, product.name);
  };
  return !terms.plan->has_shortcuts() && std::ranges::none_of(config.catalog.products, goes_in_batches);
}

}  // namespace

SetBuilder::SetBuilder(const Context& context, Draft draft)
    : context_(context),
      draft_(std::move(draft)),
      estimator_(*draft_.terms.plan, *draft_.terms.assets, context.config.catalog, draft_.terms.prices,
                 engine::list_batch_products(context.config, draft_.row.expires_at - draft_.row.created_at)) {
}

Result<> SetBuilder::begin(Purpose purpose, std::int64_t most_runs) {
  store::RunSet& row = draft_.row;
  if (purpose != Purpose::estimate && !draft_.terms.is_ordinary())
    TRY(check_price(row.prices.find_unpriced(draft_.terms.plan->steps)));
  if (row.source || row.reuses_account) {
    TRY(label_old_answers(context_,
                          {.account = row.account, .job = row.reuses_account ? std::nullopt : row.job_id}));
  }
  is_estimating_ = purpose != Purpose::stage;
  if (purpose == Purpose::estimate && !row.source && !draft_.terms.is_ordinary())
    measurer_.emplace(draft_.terms);
  if (row.reuses_account) estimator_.share_ordinary_answers();
  row.total = std::min(most_runs, max_runs_in_set);
  if (purpose != Purpose::estimate) {
    const store::Staging::Ordering ordering{context_.runs_in_reach,
                                            may_reorder(context_.config, draft_.terms)};
    staging_ = TRY(store::Staging::begin(context_.database, context_.vault, row, ordering, context_.now));
  }
  TRY(context_.database.read([&](store::Sql& sql) {
    if (staging_) {
      set_ = staging_->set();
    } else {
      set_ = {row, draft_.terms, context_.vault.account_key(sql, row.account)};
      // Later than any other, as a real one would be, and with room for its runs.
      set_.row.id = set_.row.first_run = std::numeric_limits<Id>::max() / 2;
      set_.terms.reuse = store::reuse_rules_of(set_.row);
      set_.terms.reuse.requires_latest_model = draft_.terms.reuse.requires_latest_model;
    }
    answerers_ = engine::present_answerers(context_.config, store::list_tools(sql, row.account, set_.key));
    may_find_shared_answers_ = row.source && has_shared_step(set_.terms);
    if (row.source) draft_.table = store::read_table(sql, set_.key, *row.source);
  }));
  return row.source ? begin_shortcut_rerun(row.total) : Result<>();
}

// Requires that no run has been added.
Result<> SetBuilder::begin_shortcut_rerun(std::int64_t row_count) {
  if (!is_estimating_ || !set_.terms.plan->has_shortcuts() ||
      set_.terms.shortcut_mode != core::ShortcutMode::usual)
    return {};
  return context_.database.read([&](store::Sql& sql) {
    if (!shortcut_rerun_.emplace(context_, sql, set_, row_count, estimator_).has_decisions())
      shortcut_rerun_.reset();
  });
}

const estimate::Estimator& SetBuilder::select_estimator() const {
  return shortcut_rerun_ && shortcut_rerun_->is_confirmed() ? shortcut_rerun_->estimator() : estimator_;
}

void SetBuilder::leave_out_set_step(int step) {
  estimator_.leave_out_set_step(step);
  if (shortcut_rerun_) shortcut_rerun_->estimator().leave_out_set_step(step);
}

Result<> SetBuilder::check_price(const plan::Price* unpriced) const {
  if (!unpriced) return {};
  return context_.database.read(
      [&](store::Sql& sql) { return check_unpriced_model(sql, draft_.row, *unpriced, context_.now()); });
}

// An ordinary batch pins only the prices of the products that its lines name, so that its cost is unknown
// only if one of those is unpriced.
Result<> SetBuilder::record_product(std::string_view product) {
  const auto price = draft_.row.prices.find(product);
  if (price == draft_.row.prices.end() || !ordinary_prices_.insert(*price).second) return {};
  return check_price(staging_ ? price->second.find_unpriced() : nullptr);
}

Result<SetBuilder::PendingRun> SetBuilder::new_run(tables::Item item) {
  if (runs_ == max_runs_in_set) {
    return refuse(
        {"too_many_lines", fmt::format("A batch can have at most {} items.", max_runs_in_set), item.line});
  }
  core::Run run{.id = set_.row.first_run + runs_++,
                .custom_id = std::move(item.custom_id),
                .input = std::move(item.input)};
  run.input_problem = item.problem.empty() ? plan::check_input(*set_.terms.plan, run.input).value_or("")
                                           : std::move(item.problem);
  run.prepare(set_.terms);
  if (set_.terms.is_ordinary()) TRY(record_product(run.input["model"].text()));
  if (!run.input_problem.empty()) {
    ++invalid_inputs_;
    input_errors_.add({"invalid_input", run.input_problem, item.line});
  }
  const std::size_t bytes = footprint_of(run.input);
  return PendingRun{.replay = {std::move(run)},
                    .row = {.cells = item.cells.is_null() ? "" : item.cells.dump(), .bytes = bytes}};
}

// A disposable set records only the items that are new, because the records of earlier sets stay.
void SetBuilder::identify(PendingRun& pending, ItemIdentity identity) const {
  const core::Run& run = pending.replay.run;
  if (!run.input_problem.empty()) return;
  const Id item = identity.item.value_or(run.id);
  if (!identity.is_recorded || !set_.row.is_disposable)
    pending.row.known = {identity.hashes, item, identity.replaces};
  pending.replay.items = identity.other_items;
  if (identity.item) pending.replay.items.push_back(item);
  if (!pending.replay.items.empty()) pending.row.item = item;
  pending.row.earlier_items = std::move(identity.other_items);
}

// Ordinary lines have no identity: they take only answers that serve every equal request.
Result<> SetBuilder::add_items(const Items& items) {
  const bool has_identities = !set_.terms.is_ordinary();
  std::optional<ItemMatches> matches;
  if (has_identities && set_.row.reuses_account) {
    const tables::ItemSource first_reading = TRY(items());
    matches = TRY(ItemMatches::find(context_, set_.row.account, set_.key, *set_.terms.plan, first_reading));
    if (matches) TRY(begin_shortcut_rerun(matches->row_count()));
  }
  may_find_shared_answers_ =
      set_.row.reuses_account && (matches || !has_identities) && has_shared_step(set_.terms);

  ItemNamer namer(set_.key, *set_.terms.plan);
  const tables::ItemSource next = TRY(items());
  while (std::optional<tables::Item> item = TRY(next())) {
    std::optional<ItemIdentity> identity;
    if (has_identities)
      identity = matches ? matches->of_row(static_cast<std::size_t>(runs_)) : ItemIdentity{namer.name(*item)};
    PendingRun pending = TRY(new_run(*std::move(item)));
    if (identity) identify(pending, *std::move(identity));
    TRY(add(std::move(pending)));
  }
  return finish();
}

Result<std::optional<Replay>> SetBuilder::replay_item(const Items& items, std::string_view custom_id) {
  const tables::ItemSource first_reading = TRY(items());
  const auto matches =
      TRY(ItemMatches::find(context_, set_.row.account, set_.key, *set_.terms.plan, first_reading));
  const tables::ItemSource next = TRY(items());
  for (std::size_t row = 0;; ++row) {
    std::optional<tables::Item> item = TRY(next());
    if (!item) return std::nullopt;
    if (item->custom_id != custom_id) continue;
    PendingRun pending = TRY(new_run(*std::move(item)));
    if (matches) identify(pending, matches->of_row(row));
    TRY(context_.database.read(
        [&](store::Sql& sql) { replay_stored_answers(sql, set_, answerers_, std::array{&pending.replay}); }));
    return std::move(pending.replay);
  }
}

Result<> SetBuilder::add_again(const store::StoredRun& earlier, Id source, std::string problem,
                               Observer observer) {
  tables::Item item{
      .custom_id = earlier.run.custom_id, .input = earlier.run.input, .problem = std::move(problem)};
  PendingRun pending = TRY(new_run(std::move(item)));
  pending.replay.items = {earlier.run.item};
  pending.row.item = earlier.run.item;
  pending.row.cells = earlier.cells;
  pending.row.source = source;
  pending.observer = std::move(observer);
  return add(std::move(pending));
}

bool SetBuilder::may_find_answers(const PendingRun& pending) const {
  return pending.replay.run.input_problem.empty() &&
         (may_find_shared_answers_ || !pending.replay.items.empty());
}

Result<> SetBuilder::add(PendingRun pending) {
  page_bytes_ += pending.row.bytes + pending.row.cells.size();
  page_.push_back(std::move(pending));
  const bool is_full =
      page_.size() >= runs_to_replay_at_once(*set_.terms.plan) || page_bytes_ >= bytes_in_page;
  return is_full ? finish() : Result<>();
}

Result<> SetBuilder::finish() {
  if (shortcut_rerun_) {
    auto rows = page_ | std::views::transform(&PendingRun::replay) | std::ranges::to<std::vector>();
    TRY(context_.database.read([&](store::Sql& sql) { shortcut_rerun_->add_rows(sql, answerers_, rows); }));
  }
  std::vector<Replay*> replays;
  for (PendingRun& pending : page_) {
    if (may_find_answers(pending)) replays.push_back(&pending.replay);
  }
  if (!replays.empty()) {
    TRY(context_.database.read(
        [&](store::Sql& sql) { replay_stored_answers(sql, set_, answerers_, replays); }));
  }
  for (PendingRun& pending : page_) {
    count(pending.replay);
    if (pending.observer) pending.observer(pending.replay.run);
    if (staging_) TRY(stage(pending));
  }
  page_.clear();
  page_bytes_ = 0;
  return {};
}

void SetBuilder::count(const Replay& replay) {
  const core::Run& run = replay.run;
  if (!run.input_problem.empty()) return estimator_.add_invalid_input();
  if (is_estimating_) estimator_.add(core::so_far(run), run.custom_id);
  if (!staging_) reservation_ += core::remaining_cost(set_.terms, run);
  if (measurer_) measurer_->add(replay);
  reused_steps_ += std::ranges::count_if(replay.journal, [](const auto& entry) {
    return entry->inherited_from != 0 && !entry->task.is_element() && has_ended(entry->status);
  });
  for (int step = 0; step < set_.terms.step_count(); ++step) {
    if (run.has_step(set_.terms.step(step)) && !has_ended(run.result(step).status)) ++open_steps_;
  }
}

// In any but a disposable set, an engine ends even a run with nothing left to do, for the sake of its events.
// So it does where a shortcut may want to learn from the run.
Result<> SetBuilder::stage(PendingRun& pending) {
  core::Run& run = pending.replay.run;
  store::NewRun& row = pending.row;
  if (set_.row.is_disposable && has_ended(run.state.status) && !set_.terms.plan->has_shortcuts()) {
    row.ending = {run.state, core::output_line(set_.terms, run, context_.vault.ids())};
  } else {
    row.reservation = core::remaining_cost(set_.terms, run);
    row.input = run.input.dump();
    row.prefixes = plan::leading_prefixes(*set_.terms.plan, run.scope(set_.terms, {}));
  }
  row.custom_id = std::move(run.custom_id);
  row.problem = std::move(run.input_problem);
  row.journal = std::move(pending.replay.journal);
  return staging_->add(std::move(row));
}

Result<> SetBuilder::require_a_valid_input() const {
  if (invalid_inputs_ == runs_ && runs_ > 0) return input_errors_.refusal();
  return {};
}

Result<std::int64_t> SetBuilder::accept(const std::function<Result<>(store::Sql&)>& last_step) {
  const std::int64_t held = TRY(staging_->accept([&](store::Sql& sql) -> Result<> {
    if (store::read_pins(sql, draft_.row).assets_purged) {
      return fail(Fault::conflict, "content_purged",
                  "The asset version was purged while this was being submitted.");
    }
    if (!draft_.table.is_null()) store::write_table(sql, set_.key, set_.row.id, draft_.table);
    if (set_.terms.is_ordinary()) store::set_prices(sql, set_.row.id, ordinary_prices_);
    return last_step(sql);
  }));
  context_.wake_engine();
  return held;
}

SetEstimate SetBuilder::estimate() const {
  return {.totals = select_estimator().totals(),
          .input_errors = input_errors_,
          .workflow = draft_.workflow_version ? std::optional(draft_.terms.plan->name) : std::nullopt,
          .workflow_version = draft_.workflow_version,
          .asset_version = draft_.asset_version,
          .completion_window = draft_.row.completion_window,
          .reservation = reservation_,
          .plan = draft_.terms.plan,
          .prices = draft_.terms.is_ordinary() ? ordinary_prices_ : draft_.terms.prices};
}

Result<SetEstimate> SetBuilder::measured_estimate() const {
  SetEstimate found = estimate();
  if (measurer_)
    found.totals =
        select_estimator().totals(TRY(best_measurements(context_, set_, answerers_, *measurer_, runs_)));
  return found;
}

}  // namespace otium::service
