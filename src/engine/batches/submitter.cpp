#include "engine/batches/submitter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "backend/batches/batch_api.h"
#include "core/pricing.h"
#include "engine/batches/direct_plan.h"
#include "engine/calls.h"
#include "engine/spending/answerers.h"
#include "estimate/tokens.h"
#include "store/tables/journal.h"

namespace otium::engine {
namespace {

constexpr std::size_t line_bytes_per_commit = std::size_t{8} << 20;

// A run set waits this much past its own last moment for another's batch, so that two with about the same
// deadline share their requests. It is a quarter of the least that direct_plan.h keeps in reserve.
constexpr int spare_part_of_window = 48;

// A failure that a direct call would be repeated for is no answer. The reply is read as the kind of pool that
// gave it, whatever the configuration has become.
decltype(core::Collected::outcome) outcome_of(store::DueCall& due, const core::Terms& terms,
                                              const config::Config& config) {
  const store::BatchTarget& target = due.batch->target;
  const core::Unanswered unanswered{due.batch->is_withdrawn && due.request_bytes > 0};
  const auto dialects = backend::all_dialects();
  const auto dialect = std::ranges::find(dialects, target.kind, &backend::Dialect::name);
  if (due.reply.status == 0 || dialect == dialects.end()) return unanswered;

  const config::Pool* pool = config.find_pool(target.pool);
  const backend::Server server = pool && !pool->urls.empty() ? pool->server(0) : backend::Server{"https://"};
  backend::CallResult result = (*dialect)->read_reply(
      {.server = server,
       .endpoint = target.endpoint,
       .model = target.model,
       .is_passthrough = terms.is_ordinary()},
      {.status = due.reply.status, .body = std::move(due.reply.body)}, due.request_bytes);
  if (auto* refusal = std::get_if<core::Refusal>(&result)) return std::move(*refusal);
  // A direct call shows whether the line or the configuration is at fault. Another batch could not.
  const auto* failure = std::get_if<backend::CallFailure>(&result);
  if (failure && failure->kind == backend::CallFailure::Kind::misconfigured)
    return core::Unanswered{.is_withdrawn = true};
  auto* answer = std::get_if<core::Answer>(&result);
  if (!answer) return unanswered;
  answer->answerer = target.answerer;
  answer->tariff.is_batch = true;
  // The name of a batch deployment differs from that of the direct one, and identifies no model.
  if (pool && pool->batch_api &&
      std::ranges::contains(std::views::values(pool->batch_api->models), answer->model))
    answer->names_model = false;
  return std::move(*answer);
}

}  // namespace

Submitter::Submitter(WorkingSet& runs, const ReuseFilter& reuse, CostLimiter& cost_limiter,
                     RequestFallbacks& fallbacks, const config::Config& config)
    : runs_(runs),
      reuse_(reuse),
      cost_limiter_(cost_limiter),
      fallbacks_(fallbacks),
      config_(config),
      has_batch_pools_(
          std::ranges::any_of(config.pools, [](const auto& pool) { return pool.batch_api.has_value(); })) {}

std::optional<Submitter::Home> Submitter::home_of(const ReadyTask& task) const {
  // Texts to embed go many to a call instead.
  if (task.step().kind == plan::StepKind::tool || task.step().is_embedding()) return std::nullopt;
  const Resident& resident = *task.resident;
  const std::string_view product = core::product_of(resident.set->terms(), resident.run, task.id);
  const config::Pool* pool = find_batch_pool(config_, product);
  if (!pool) return std::nullopt;
  return Home{*config_.catalog.find_product(product), *pool};
}

store::DirectPlan Submitter::direct_plan(const ResidentSet& set, const config::Pool& pool) const {
  return plan_direct_calls(config_, pool, *set.open, set.count_open_runs());
}

std::vector<ReadyTask> Submitter::divert(std::vector<ReadyTask> tasks) {
  if (!has_batch_pools_) return tasks;
  std::erase_if(tasks, [&](const ReadyTask& task) {
    if (!task.is_outstanding()) return true;
    core::Task& state = task.resident->run.task(task.id);
    state.has_batch_price = home_of(task).has_value();
    const bool may_go = state.has_batch_price && state.unanswered_batches < core::most_unanswered_batches;
    if (may_go) waiting_.push_back(task);
    return may_go;
  });
  return tasks;
}

std::vector<ReadyTask> Submitter::submit_waiting(Instant now) {
  std::vector<ReadyTask> direct;
  for (; !waiting_.empty() && bytes_ < line_bytes_per_commit; waiting_.pop_front()) {
    if (waiting_.front().is_outstanding() && !submit(waiting_.front(), now))
      direct.push_back(waiting_.front());
  }
  return direct;
}

store::Submissions& Submitter::submissions_for(const ReadyTask& task, const Home& home) {
  const ResidentSet& set = *task.resident->set;
  const auto renamed = home.pool.batch_api->models.find(home.product.home.model);
  const bool is_renamed = renamed != home.pool.batch_api->models.end();
  store::BatchTarget target{.pool = home.pool.name,
                            .kind = std::string(home.pool.dialect->name()),
                            .model = is_renamed ? renamed->second : home.product.home.model,
                            .endpoint = task.step().endpoint,
                            .answerer = answerer_at(config_, home.product.name, home.product.home)};
  const auto found = std::ranges::find_if(submissions_, [&](const store::Submissions& one) {
    return one.set == set.open && one.target == target;
  });
  if (found != submissions_.end()) return *found;
  return submissions_.emplace_back(store::Submissions{
      .set = set.open,
      .target = std::move(target),
      .direct = direct_plan(set, home.pool),
      .max_lines = home.pool.batch_api->max_requests,
      .max_bytes = backend::get_max_batch_bytes(*home.pool.dialect, home.pool.batch_api->max_bytes)});
}

// False when it is too late for a batch, or the request alone is too large for one.
bool Submitter::submit(const ReadyTask& task, Instant now) {
  const Home home = home_of(task).value();
  store::Submissions& submissions = submissions_for(task, home);
  if (now + home.pool.batch_api->gather >= submissions.direct.latest_start) return false;
  const plan::Placement& placement = home.product.home;
  // At the full price, since it may yet be sent directly.
  if (!cost_limiter_.confirm_budget(task, now)) return true;

  const backend::Target target = target_for(
      task,
      {.server = home.pool.server(0), .endpoint = task.step().endpoint, .model = submissions.target.model});
  ModelRequest request = model_request(task, placement.request);
  const RequestVariant variant = fallbacks_.prepare_request({home.pool.name, target.model}, task, request);
  auto& [body, schema] = request;
  store::Submissions::Line line{.tokens = estimate::request_tokens(body)};
  line.body = home.pool.dialect->make_call(variant.apply_to(target), std::move(body), schema).body;
  if (std::ssize(line.body) + store::most_bytes_around_body > submissions.max_bytes) return false;
  line.body.shrink_to_fit();

  const core::Terms& terms = task.resident->set->terms();
  const core::Run& run = task.resident->run;
  if (core::may_be_stored(terms, run, task.id)) line.request = reuse_.key_of(task);
  const Money stake = cost_limiter_.compute_max_cost(task, {.is_batch = true});
  line.call = hand_over(task, core::Submission::own, stake, now);
  bytes_ += line.body.size();
  submissions.lines.push_back(std::move(line));
  return true;
}

store::ProviderCall Submitter::hand_over(const ReadyTask& task, core::Submission submission, Money stake,
                                         Instant now) {
  Resident& resident = *task.resident;
  const store::ProviderCall call{.id = store::journal_key(resident.run.id, resident.run.next_sequence),
                                 .run_set = resident.set->row().id,
                                 .slice = resident.slice_id,
                                 .task = task.id,
                                 .stake = stake};
  resident.set->at_providers += stake;
  runs_.apply(task.resident, core::Submitted{task.id, submission}, now);
  return call;
}

bool Submitter::follow(const ReadyTask& task, const store::SubmittedRequest& request, Instant now) {
  const ResidentSet& set = *task.resident->set;
  if (request.run_set != set.row().id) {
    const std::optional<Home> home = home_of(task);
    const Duration spare = (set.row().expires_at - set.row().created_at) / spare_part_of_window;
    if (!home || direct_plan(set, home->pool).latest_start + spare < request.latest_start) return false;
  }
  followers_.push_back({hand_over(task, core::Submission::equal, {}, now), request.batch});
  return true;
}

void Submitter::collect(std::vector<store::DueCall> due_calls, Instant now) {
  // The store gives a call again until it is collected, so one whose run has left can simply be forgotten.
  std::erase_if(due_, [&](const auto& due) { return !runs_.find(due.first >> store::sequence_bits); });
  for (store::DueCall& due : due_calls) due_.emplace(due.call.id, std::move(due));
  for (auto next = due_.begin(); next != due_.end();)
    next = apply(next->second, now) ? due_.erase(next) : std::next(next);
}

void Submitter::apply_fallbacks(core::Collected& event, const ReadyTask& task,
                                const store::ProviderBatch& batch, Instant now) {
  using BatchRetry = RequestFallbacks::BatchRetry;
  const std::optional<Home> home = home_of(task);
  const plan::RequestEdits no_edits;
  const plan::RequestEdits& edits = home ? home->product.home.request : no_edits;
  if (auto* answer = std::get_if<core::Answer>(&event.outcome))
    return apply_stop_sequences(*answer, task, edits);
  const auto* refusal = std::get_if<core::Refusal>(&event.outcome);
  if (!refusal) return;
  const auto retry =
      fallbacks_.record_batch_refusal({batch.target.pool, batch.target.model}, task,
                                      model_request(task, edits), *refusal, batch.opened_at, now);
  if (retry != BatchRetry::none)
    event.outcome = core::Unanswered{.is_withdrawn = retry == BatchRetry::direct || batch.is_withdrawn,
                                     .is_request_changed = true};
}

// False while the task's step waits for a page of its list.
bool Submitter::apply(store::DueCall& due, Instant now) {
  const store::ProviderCall& call = due.call;
  if (const std::shared_ptr<Resident> resident = runs_.find(call.id >> store::sequence_bits)) {
    const auto is_unready = [&] {
      return resident->run.is_submitted(call.task) && !resident->run.has_begun(call.task);
    };
    if (is_unready()) runs_.apply(resident, core::Recalled{call.task.step}, now);
    if (is_unready()) return false;
    const Instant sent_at = std::min(due.reply.status == 0 ? now : due.batch->asked_at, now);
    core::Collected event{call.task, outcome_of(due, resident->set->terms(), config_), sent_at};
    if (resident->run.is_submitted(call.task)) apply_fallbacks(event, {resident, call.task}, *due.batch, now);
    runs_.apply(resident, std::move(event), now);
  }
  if (const auto set = runs_.sets().find(call.run_set); set != runs_.sets().end())
    set->second->at_providers -= call.stake;
  collected_.push_back(call);
  return true;
}

void Submitter::begin_commit(store::Commit& commit) {
  std::erase_if(submissions_, [](const store::Submissions& one) { return one.lines.empty(); });
  commit.submissions = std::exchange(submissions_, {});
  commit.followers = std::exchange(followers_, {});
  commit.calls_collected = std::exchange(collected_, {});
  bytes_ = 0;
}

}  // namespace otium::engine
