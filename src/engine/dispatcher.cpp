#include "engine/dispatcher.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include <fmt/core.h>

#include "backend/cut_prompt.h"
#include "backend/vectors.h"
#include "base/log.h"
#include "core/pricing.h"
#include "engine/calls.h"
#include "engine/flex/flex_tier.h"
#include "engine/spending/answerers.h"
#include "estimate/tokens.h"

namespace otium::engine {
namespace {

constexpr std::size_t usual_part_of_reply_limit =
    4;  // of embeddings: half the dimensions, in half the digits

constexpr Duration canary_poll_interval = 100ms;

// Why a call that brought no answer may have been billed all the same, if it may.
std::optional<Reason> find_billing_reason(const http::Reply& reply) {
  using enum http::Reply::Trouble;
  if (reply.trouble == timed_out) return Reason::timed_out;
  if (reply.trouble == broken || reply.trouble == too_large || reply.succeeded()) return Reason::interrupted;
  return std::nullopt;
}

}  // namespace

Dispatcher::~Dispatcher() {
  for (const auto& [ticket, call] : calls_) network_.abandon(ticket);
}

backend::Target Dispatcher::Call::target() const {
  const backend::Target target{.server = pool().settings().server(server),
                               .endpoint = task.step().endpoint,
                               .model = route.model,
                               .cache_salt = lane.cache_salt,
                               .shared = shared,
                               .slot = slot,
                               .requests_flex = requests_flex};
  return is_canary ? target : target_for(task, variant.apply_to(target));
}

Instant Dispatcher::steady(Instant now) {
  lost_time_ += std::max(last_seen_ - now, Duration::zero());
  last_seen_ = now;
  return now + lost_time_;
}

void Dispatcher::collect(std::vector<ReadyTask> tasks, Instant now) {
  if (runs_.take_stale_tasks()) {
    lanes_.prune();
    std::erase_if(resting_, [](const auto& resting) { return !resting.second.task.is_wanted(); });
    std::erase_if(calls_, [&](const auto& entry) {
      const auto& [ticket, call] = entry;
      const auto is_gone = [](const ReadyTask& task) { return task.resident->gone; };
      if (call.is_canary || !is_gone(call.task) || !std::ranges::all_of(call.companions, is_gone))
        return false;
      network_.abandon(ticket);
      finish(call);
      return true;
    });
  }

  while (!resting_.empty() && resting_.begin()->first <= steady(now)) {
    tasks.push_back(std::move(resting_.extract(resting_.begin()).mapped().task));
  }
  for (ReadyTask& task : tasks) {
    if (task.is_wanted()) lanes_.push(std::move(task));
  }
}

void Dispatcher::send(Instant now) {
  for (Pool* pool : lanes_.pools()) {
    while (auto turn = lanes_.next_turn(*pool, steady(now))) start_task(*std::move(turn), now);
  }
}

void Dispatcher::recall_from_closed_pools(Instant now) {
  std::erase_if(calls_, [&](const auto& entry) {
    const auto& [ticket, call] = entry;
    if (call.pool().is_open()) return false;
    network_.abandon(ticket);
    finish(call);
    if (!call.is_canary || call.task_delay) try_again(call.task, {}, now);
    for (const ReadyTask& companion : call.companions) try_again(companion, {}, now);
    return true;
  });
}

// False when the task is not to be sent after all.
bool Dispatcher::take_up(const ReadyTask& task, Instant now) {
  if (!task.is_wanted() || !cost_limiter_.confirm_budget(task, now)) return false;
  task.resident->run.task(task.id).status = StepStatus::running;
  return true;
}

void Dispatcher::start_task(Lanes::Turn turn, Instant now) {
  Call call{.lane = turn.lane,
            .route = turn.route,
            .server = turn.pick.server,
            .task = std::move(turn.pick.task),
            .shared = turn.pick.shared,
            .token = turn.pick.token,
            .sent_at = now};
  const ReadyTask& task = call.task;
  if (!take_up(task, now)) {
    if (call.token) call.lane.queue->end_call(*call.token);
    return;
  }
  // A call that may be charged without an answer is not spent on testing a server.
  const bool is_server_suspect = task.get_state().history.timeout_count > 0
                                     ? call.health().failures > 0 || !call.health().is_up()
                                     : task.has_budget() && !call.health().is_up();
  if (is_server_suspect && !call.lane.is_tool) {
    if (call.token) call.lane.queue->end_call(*call.token);
    if (!start_canary(call, /*frees_lane=*/false, Duration::zero(), now))
      try_again(task, canary_poll_interval, now);
    return;
  }
  if (shares_calls_ && task.step().is_embedding()) {
    call.companions = call.lane.queue->pop_companions(task);
    call.lane.count(task.id.step, {.queued = -std::ssize(call.companions)});
    std::erase_if(call.companions, [&](const ReadyTask& other) { return !take_up(other, now); });
  }

  const store::Destination* tool = call.lane.is_tool ? lanes_.destination_of(call.lane) : nullptr;
  if (call.lane.is_tool && !tool) {
    const std::string detail = fmt::format("no tool endpoint named '{}' is registered", call.lane.name);
    return refuse(task, {.reason = Reason::tool_refused, .detail = detail}, now, now);
  }
  http::Call request = tool ? tool_call(*tool, task, ids_, now) : prepare_model_call(call, now);
  call.answerer = tool ? tool_answerer(*tool) : call.route.answerer;
  call.is_probe = !call.health().is_up();
  start(std::move(call), std::move(request), now);
}

http::Call Dispatcher::prepare_model_call(Call& call, Instant now) {
  if (call.model().pacer.charges_token_limit() || call.task.history().has_rejected_output_limit)
    cost_limiter_.reduce_output_limit(call.task);
  ModelRequest request = model_request(call.task, call.route.edits);
  auto& [body, schema] = request;
  if (shares_calls_ && call.task.step().is_embedding()) {
    TextsRequest texts = texts_request(call.task, call.companions, call.route.edits);
    body = std::move(texts.body);
    call.text_bytes = std::move(texts.text_bytes);
  }
  call.variant = fallbacks_.prepare_request(call.model_name(), call.task, request);
  call.requests_flex = should_request_flex(call.route, call.task.step().endpoint, body);
  Pacer& pacer = call.model().pacer;
  call.charge = pacer.charge(pacer.is_active() ? estimate::request_tokens(body) : 0,
                             estimate::stated_token_limit(body).value_or(0), steady(now));
  if (call.token) call.slot = call.pool().slots_of(call.server).take(call.slot_user());
  return call.dialect().make_call(call.target(), std::move(body), schema);
}

void Dispatcher::start(Call call, http::Call request, Instant now) {
  call.steady_sent_at = steady(now);
  call.model_round = call.model().throttle.round();
  call.lane_round = call.route.throttle.round();
  request.forbids_resend = !call.lane.is_tool && call.task.is_outstanding() && call.task.has_budget();
  call.request_bytes = request.body.size();
  call.weight = call.request_bytes + request.extra_reply_bytes / usual_part_of_reply_limit;
  if (call.is_probe) call.health().probing = true;
  if (!call.is_canary) {
    ++call.task.resident->slice().calls;
    for (const ReadyTask& companion : call.companions) ++companion.resident->slice().calls;
    call.lane.unanswered_since = std::min(call.lane.unanswered_since, call.steady_sent_at);
  }
  lanes_.count_call(call.lane, call.route, call.server, call.task.id.step, call.weight, 1);

  const auto ticket = static_cast<Ticket>(++statistics_.calls);
  const Call& started = calls_.emplace_hint(calls_.end(), ticket, std::move(call))->second;
  network_.start({.ticket = ticket,
                  .call = std::move(request),
                  .task = started.is_canary ? nullptr : &started.task,
                  .is_simulated = started.pool().settings().is_simulated()});
}

void Dispatcher::finish(const Call& call) {
  const auto leave_slice = [](const ReadyTask& task) {
    const Resident& resident = *task.resident;
    if (resident.set->slices.contains(resident.slice_id)) --resident.slice().calls;
  };
  if (call.is_probe) call.health().probing = false;
  if (call.token) call.lane.queue->end_call(*call.token);
  if (call.slot) call.pool().slots_of(call.server).give_back(*call.slot, call.slot_user());
  if (!call.is_canary) leave_slice(call.task);
  std::ranges::for_each(call.companions, leave_slice);
  lanes_.count_call(call.lane, call.route, call.server, call.task.id.step, call.weight, -1);
}

void Dispatcher::receive(Ticket ticket, http::Reply reply, Instant now) {
  const auto found = calls_.find(ticket);
  if (found == calls_.end()) return;
  const Call& call = found->second;
  if (call.lane.is_tool) return receive(ticket, read_tool_reply(std::move(reply)), now);

  const backend::RateReport rates = call.dialect().read_rate_limits(reply.rate_headers);
  const std::optional<Reason> billing_reason = find_billing_reason(reply);
  backend::CallResult result = call.dialect().read_reply(call.target(), std::move(reply), call.request_bytes);
  const auto render_body = [&] { return model_request(call.task, call.route.edits).body; };
  auto* answer = call.is_canary ? nullptr : std::get_if<core::Answer>(&result);
  // Reasoning that used up the output limit leaves no text to estimate from.
  if (answer && answer->usage.estimated && answer->is_truncated() && call.task.is_outstanding())
    answer->usage.output_tokens =
        estimate::stated_token_limit(render_body()).value_or(answer->usage.output_tokens);
  if (answer && backend::may_be_cut(answer->usage, call.request_bytes)) {
    if (auto overflow = backend::find_cut_prompt(answer->usage, render_body())) result = *std::move(overflow);
  }
  if (billing_reason && !std::holds_alternative<core::Answer>(result))
    charge_unanswered_call(call, *billing_reason, now);
  receive(ticket, std::move(result), now, rates);
}

void Dispatcher::receive(Ticket ticket, backend::CallResult result, Instant now,
                         const backend::RateReport& rates) {
  const auto node = calls_.extract(ticket);
  if (node.empty()) return;
  Call& call = node.mapped();
  finish(call);
  if (call.task_delay) resume_after_canary(call, std::get_if<core::Answer>(&result), now);
  const bool is_over_limit = note_rates(call, result, rates, now);
  if (const auto* failure = std::get_if<backend::CallFailure>(&result)) {
    ++statistics_.setbacks;
    if (call.is_canary) return on_canary_failure(call, *failure, now);
    if (failure->kind == backend::CallFailure::Kind::unexplained && !call.companions.empty())
      return split_call(std::move(call), now);
    for (ReadyTask& companion : std::exchange(call.companions, {})) try_again(std::move(companion), {}, now);
    if (is_over_limit) return try_again(std::move(call.task), {}, now);
    if (call.requests_flex) return on_flex_failure(std::move(call), *failure, now);
    return on_failure(std::move(call), *failure, now);
  }

  note_answer(call, now);
  if (call.is_canary) return;
  if (auto* refusal = std::get_if<core::Refusal>(&result))
    return on_refusal(std::move(call), std::move(*refusal), now);
  ++statistics_.answers;
  auto& answer = std::get<core::Answer>(result);
  answer.answerer = call.answerer;
  answer.tariff.is_overflow = call.route.tariff.is_overflow;
  backend::truncate_at_stop_sequence(answer, call.variant.omitted_stop);
  if (!call.text_bytes.empty()) return on_vectors(std::move(call), answer, now);
  runs_.apply(call.task.resident, core::Answered{call.task.id, std::move(answer), call.sent_at}, now);
}

// When any one text may be why a call failed, its tasks go on in calls of half the size, until that one is
// alone.
void Dispatcher::split_call(Call call, Instant now) {
  call.companions.insert(call.companions.begin(), std::move(call.task));
  for (ReadyTask& task : call.companions) {
    task.most_in_call = call.companions.size() / 2;
    try_again(std::move(task), {}, now);
  }
}

void Dispatcher::on_vectors(Call call, const core::Answer& answer, Instant now) {
  const auto form = call.task.step().is_helper ? backend::VectorForm::packed : backend::VectorForm::list;
  std::optional<std::vector<core::Answer>> answers = backend::split_vectors(answer, call.text_bytes, form);
  if (!answers) {
    charge_unanswered_call(call, Reason::interrupted, now);
    return on_refusal(std::move(call),
                      {Reason::backend_error, "the reply does not have one vector for each text"}, now);
  }
  for (std::size_t index = 0; index < answers->size(); ++index) {
    const ReadyTask& task = index == 0 ? call.task : call.companions[index - 1];
    task.resident->failed_tasks.erase(task.id);
    runs_.apply(task.resident, core::Answered{task.id, std::move((*answers)[index]), call.sent_at}, now);
  }
}

// True when the call was refused and the model's limit is proven to be why, so that no blame need be found.
bool Dispatcher::note_rates(const Call& call, const backend::CallResult& result,
                            const backend::RateReport& rates, Instant now) {
  PooledModel& model = call.model();
  const auto* failure = std::get_if<backend::CallFailure>(&result);
  if (!failure || failure->kind != backend::CallFailure::Kind::rate_limited) {
    const auto* answer = std::get_if<core::Answer>(&result);
    if (!failure || !rates.is_empty)
      model.pacer.note_reply(call.charge, rates, answer ? &answer->usage : nullptr, steady(now));
    return false;
  }
  if (!model.pacer.note_refusal(call.charge, rates, failure->retry_after, steady(now))) return false;
  model.busy_cause = failure->cause;
  call.pool().note_failed_innocent(call.route.model_key, call.server, failure->status, steady(now));
  return true;
}

void Dispatcher::on_flex_failure(Call call, const backend::CallFailure& failure, Instant now) {
  const Instant deadline = get_flex_deadline(lanes_.config(), call.pool().settings(), *call.lane.set);
  const std::optional<Duration> delay = handle_flex_failure(
      call.route, {failure, call.lane_round, deadline - now, lanes_.timers().retry_backoff}, steady(now));
  if (!delay) return on_failure(std::move(call), failure, now);
  try_again(std::move(call.task), *delay, now, describe_flex_wait(failure));
}

void Dispatcher::on_refusal(Call call, core::Refusal refusal, Instant now) {
  if (!call.companions.empty()) return split_call(std::move(call), now);
  if (fallbacks_.record_refusal(call.model_name(), call.task, call.variant, refusal, now))
    return try_again(std::move(call.task), {}, now);
  refuse(call.task, std::move(refusal), call.sent_at, now);
}

void Dispatcher::refuse(const ReadyTask& task, core::Refusal refusal, Instant sent_at, Instant now) {
  task.resident->failed_tasks.erase(task.id);
  if (!task.is_outstanding()) return;
  runs_.apply(task.resident, core::Refused{task.id, std::move(refusal), sent_at}, now);
}

void Dispatcher::note_answer(const Call& call, Instant now) {
  ServerHealth& health = call.health();
  if (!health.is_up()) log::info("backend is back", {{"pool", call.pool().settings().name}});
  call.model().throttle.note_answer();
  if (call.frees_lane) call.route.reset_throttle();
  if (call.is_canary) return health.note_canary_answer(steady(now));

  health.note_answer(call.steady_sent_at, steady(now));
  call.lane.unanswered_since = call.lane.total.in_flight > 0 ? steady(now) : never;
  call.route.throttle.note_answer();
  call.route.failures = std::max(call.route.failures - 1, 0);
  const auto failed = call.task.resident->failed_tasks.extract(call.task.id);
  if (failed && failed.mapped().pool == &call.pool()) {
    call.pool().note_failed_innocent(call.route.model_key, failed.mapped().server, failed.mapped().status,
                                     steady(now));
  }
}

Evidence Dispatcher::gather_evidence(const Call& call, int status, Instant now) {
  const ServerHealth& health = call.health();
  const auto innocent = health.failed_innocent_at.find(status);
  return {.now = steady(now),
          .sent_at = call.steady_sent_at,
          .is_tool = call.lane.is_tool,
          .server_is_up = health.is_up(),
          .server_failures = health.failures,
          .answered_at = health.answered_at,
          .answered_call_sent_at = health.answered_call_sent_at,
          .answered_canary_at = health.answered_canary_at,
          .failed_innocent_at =
              innocent == health.failed_innocent_at.end() ? Evidence::long_ago : innocent->second,
          .lane_failures = call.route.failures,
          .lane_in_flight = call.route.in_flight,
          .lane_slowed_at = call.route.slowed_at};
}

void Dispatcher::on_failure(Call call, const backend::CallFailure& failure, Instant now) {
  auto& failed_tasks = call.task.resident->failed_tasks;
  FailureRecord& record = failed_tasks[call.task.id];
  const Verdict verdict =
      assign_blame(failure, record, gather_evidence(call, failure.status, now), lanes_.timers());
  record = verdict.record;
  record.pool = &call.pool();
  record.server = call.server;
  if (record.failures > 0) call.task.most_in_call = 1;  // so that only its own failures count against it
  if (record.failures == 0) failed_tasks.erase(call.task.id);

  ServerHealth& health = call.health();
  ++health.failures;
  if (verdict.action == Verdict::Action::suspend_server) {
    suspend_server(call, failure, now);
  } else if (call.lane.is_tool) {
    health.note_back();  // a tool is suspended only while it cannot be reached
  }

  Route& route = call.route;
  route.failures = verdict.lane_failures;
  if (verdict.action == Verdict::Action::fail_request) {
    if (call.lane.total.in_flight == 0) call.lane.unanswered_since = never;
    return refuse(call.task,
                  {.reason = call.lane.is_tool ? Reason::tool_refused : Reason::backend_error,
                   .detail = failure.detail.empty() ? failure.cause : failure.detail},
                  call.sent_at, now);
  }
  // Under a cost limit a canary is paid from the failed task's budget, so the task waits for it.
  const bool is_limited = cost_limiter_.is_limited(*call.task.resident->set);
  const bool pays_for_canary = call.task.is_outstanding() && call.task.has_budget();
  const auto task_delay = pays_for_canary ? std::optional(verdict.rest) : std::nullopt;
  const bool has_canary = verdict.wants_canary && (call.task.is_outstanding() || !is_limited) &&
                          start_canary(call, verdict.canary_frees_lane, task_delay, now);
  if (verdict.slows_pool) slow_model(call, failure, {}, now);
  if (verdict.slows_lane) {
    const Duration pause = verdict.canary_frees_lane ? Duration::zero() : failure.retry_after;
    route.throttle.note_busy(call.lane_round, route.in_flight + 1, pause, steady(now));
    route.slowed_at = steady(now);
    route.slowed_by = failure.cause;
    if (failure.kind == backend::CallFailure::Kind::rate_limited) call.model().pacer.count_token_limits();
  }
  if (has_canary && pays_for_canary) return;
  try_again(std::move(call.task), verdict.rest, now, verdict.is_hold ? failure.cause : "");
}

// Nothing can be wrong with a canary, so here the server is taken at its word.
void Dispatcher::on_canary_failure(const Call& canary, const backend::CallFailure& failure, Instant now) {
  canary.pool().note_failed_innocent(canary.route.model_key, canary.server, failure.status, steady(now));
  if (failure.is_busy()) return slow_model(canary, failure, failure.retry_after, now);
  suspend_server(canary, failure, now);
  if (!misconfiguration_ && failure.kind == backend::CallFailure::Kind::misconfigured &&
      canary.pool().is_down_from_the_start(canary.route.model_key)) {
    misconfiguration_ = {canary.pool().settings().name, failure.cause};
  }
}

void Dispatcher::suspend_server(const Call& call, const backend::CallFailure& failure, Instant now) {
  if (call.health().is_up()) {
    log::warn("backend is unavailable", {{"pool", call.pool().settings().name}, {"cause", failure.cause}});
  }
  call.health().note_outage(failure.cause, failure.retry_after, steady(now));
}

void Dispatcher::slow_model(const Call& call, const backend::CallFailure& failure, Duration pause,
                            Instant now) {
  PooledModel& model = call.model();
  model.throttle.note_busy(call.model_round, model.in_flight + 1, pause, steady(now));
  model.busy_cause = failure.cause;
}

// The canary takes the slot that the failed call has just left. A server gets one at a time, and none while
// its model is paused.
bool Dispatcher::start_canary(const Call& failed, bool frees_lane, std::optional<Duration> task_delay,
                              Instant now) {
  if (failed.health().probing || steady(now) < failed.model().throttle.paused_until()) return false;
  start({.lane = failed.lane,
         .route = failed.route,
         .server = failed.server,
         .task = failed.task,
         .is_probe = true,
         .is_canary = true,
         .frees_lane = frees_lane,
         .task_delay = task_delay},
        canary_call(failed.dialect(), failed.target()), now);
  return true;
}

void Dispatcher::resume_after_canary(const Call& canary, const core::Answer* answer, Instant now) {
  const ReadyTask& task = canary.task;
  if (answer && task.is_outstanding() && task.has_budget()) {
    const Money cost = core::actual_cost(task.resident->set->terms(), task.resident->run, task.id,
                                         answer->usage, canary.route.tariff);
    runs_.apply(task.resident, core::Billed{task.id, Reason::canary, cost, answer->usage, now}, now);
  }
  try_again(task, *canary.task_delay, now);
}

// A timeout is always charged at its worst case. Any other loss of a response is charged only where a limit
// has to hold, and not on a machine that Otium starts, where no provider bills for it.
void Dispatcher::charge_unanswered_call(const Call& call, Reason reason, Instant now) {
  if (call.is_canary && !call.task_delay) return;
  if (call.is_canary) reason = Reason::canary;
  const auto charge_task = [&](const ReadyTask& task) {
    if (!task.is_outstanding()) return;
    if (reason != Reason::timed_out && (!task.has_budget() || call.pool().settings().capacity)) return;
    const Money cost = call.is_canary ? cost_limiter_.compute_max_canary_cost(task)
                                      : cost_limiter_.compute_max_cost(task, {});
    if (cost == Money{}) return;
    if (!std::exchange(task.history().has_unanswered_charge, true)) {
      log::warn(
          "a call that timed out or lost its response may be billed, so it counts at its worst-case cost",
          {{"step", task.step().key}, {"pool", call.pool().settings().name}});
    }
    runs_.apply(task.resident, core::Billed{task.id, reason, cost, {.estimated = true}, call.sent_at}, now);
  };
  charge_task(call.task);
  std::ranges::for_each(call.companions, charge_task);
}

void Dispatcher::try_again(ReadyTask task, Duration after, Instant now, std::string trouble) {
  if (!task.is_outstanding()) {
    task.resident->failed_tasks.erase(task.id);
    return;
  }
  runs_.apply(task.resident, core::Returned{task.id}, now);
  if (task.is_wanted()) resting_.emplace(steady(now) + after, Resting{std::move(task), std::move(trouble)});
}

Instant Dispatcher::next_timer(Instant now) const {
  const Instant next =
      std::min(lanes_.next_timer(now + lost_time_), resting_.empty() ? never : resting_.begin()->first);
  return next == never ? never : next - lost_time_;
}

// A step whose calls all rest is held if its model is down or paused. So is one whose tool fails, unless it
// has other calls waiting that may well succeed.
std::vector<store::Backlog> Dispatcher::backlog(Instant now) {
  std::map<std::pair<Id, int>, store::Backlog> troubled;
  for (const auto& [task, tool_trouble] : std::views::values(resting_)) {
    if (!task.is_wanted()) continue;
    const std::string trouble =
        tool_trouble.empty() ? lanes_.model_outage_for(task, steady(now)) : tool_trouble;
    if (trouble.empty()) continue;
    const ResidentSet& set = *task.resident->set;
    const store::Backlog first{
        .run_set = set.row().id, .step = task.id.step, .resident_runs = set.live_runs, .outage = trouble};
    ++troubled.try_emplace({first.run_set, first.step}, first).first->second.queued;
  }
  std::vector<store::Backlog> backlog = lanes_.backlog(steady(now));
  std::map<std::pair<Id, int>, std::vector<Id>> runs_in_flight;
  for (const Call& call : std::views::values(calls_)) {
    if (call.is_canary) continue;
    std::vector<Id>& runs = runs_in_flight[{call.lane.set->row().id, call.task.id.step}];
    runs.push_back(call.task.resident->run.id);
    for (const ReadyTask& companion : call.companions) runs.push_back(companion.resident->run.id);
  }
  for (store::Backlog& step : backlog) {
    step.runs_in_flight = std::exchange(runs_in_flight[{step.run_set, step.step}], {});
    const auto resting = troubled.extract({step.run_set, step.step});
    if (resting.empty()) continue;
    if (step.queued == 0 && step.outage.empty()) step.outage = resting.mapped().outage;
    step.queued += resting.mapped().queued;
  }
  std::ranges::copy(std::views::values(troubled), std::back_inserter(backlog));
  return backlog;
}

}  // namespace otium::engine
