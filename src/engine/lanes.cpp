#include "engine/lanes.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include <fmt/core.h>

#include "core/pricing.h"
#include "engine/queues/shared_cache_queue.h"
#include "engine/queues/slot_queue.h"
#include "engine/spending/answerers.h"

namespace otium::engine {
namespace {

constexpr int calls_to_one_tool = 64;
constexpr std::int64_t texts_for_each_slot = most_texts_in_call / 2;

// Once the requests in flight are this large together, only an account with less than the second figure sends
// more.
constexpr std::int64_t request_bytes_in_flight = 48 << 20;
constexpr std::int64_t request_bytes_of_any_account = 2 << 20;

std::pair<Instant, Id> deadline_of(const Lane* lane) {
  return {lane->set->row().expires_at, lane->set->row().id};
}

// Whether `lane` may overtake `first`. In the same window its deadline is later only because it was submitted
// later, and at a tenth of the size it delays the large set little.
bool is_small_beside(const Lane& lane, const Lane& first) {
  const store::RunSet& set = lane.set->row();
  return set.completion_window == first.set->row().completion_window &&
         10 * set.total <= first.set->row().total;
}

std::unique_ptr<CallQueue> queue_for(const Pool* pool, const plan::Step& step) {
  if (pool && pool->keeps_calls_to_slots() && step.endpoint != plan::Endpoint::embeddings)
    return std::make_unique<SlotQueue>();
  return std::make_unique<SharedCacheQueue>();
}

// Requires a lane whose product is in the catalog.
const Route& present_route(const Lane& lane) {
  return lane.overflow.pool && lane.home.pool->gate.spilling ? lane.overflow : lane.home;
}

// Why the lane's model takes nobody's calls, if it does not.
std::string model_outage_of(const Lane& lane, Instant now) {
  if (!lane.home.pool) return fmt::format("the product '{}' is no longer in the catalog", lane.name);
  const Route& route = present_route(lane);
  std::string outage = route.pool->outage(route.model_key);
  const bool is_paused = outage.empty() && route.pool->is_open() && route.pooled->is_stalled(now);
  return is_paused ? route.pooled->busy_cause : outage;
}

std::string outage_of(const Lane& lane, Instant now) {
  if (std::string outage = model_outage_of(lane, now); !outage.empty()) return outage;
  const Route& route = present_route(lane);
  // While other lanes are answered, a slowed lane's requests are on their way to failing, and not held.
  const bool is_held =
      route.throttle.is_stalled(now) && route.pool->answered_at(route.model_key) < route.slowed_at;
  return is_held ? route.slowed_by : "";
}

// In coarse steps, since the backlog is stored whenever it changes.
Duration time_unanswered(const Lane& lane, const config::Timers& timers, Instant now) {
  if (lane.is_tool || lane.unanswered_since > now) return {};
  const Duration time = now - lane.unanswered_since;
  const Duration step = time < 1min ? timers.no_answer_interval : 1min;
  return time / step * step;
}

}  // namespace

void Route::reset_throttle() {
  throttle = Throttle(std::max<std::int64_t>(pool->ceiling(), 1));
  failures = 0;
}

void Lane::count(int step, Load change) {
  was_used = true;
  for (Load* load : {&loads[step], &total}) {
    load->queued += change.queued;
    load->in_flight += change.in_flight;
  }
}

Lanes::Lanes(const config::Config& config, bool alone) : config_(config), alone_(alone) {
  for (const config::Pool& settings : config.pools) {
    Pool& pool = model_pools_.try_emplace(settings.name, settings, alone).first->second;
    pool.share = alone ? pool.ceiling() : 0;
    pools_.push_back(&pool);
  }
  const auto declare = [&](const plan::Placement& placement) {
    const auto pool = model_pools_.find(placement.pool);
    if (pool != model_pools_.end()) pool->second.model(placement.model).pacer.declare(placement.limits);
  };
  for (const plan::Product& product : config.catalog.products) {
    declare(product.home);
    if (product.overflow) declare(*product.overflow);
  }
}

Route Lanes::route_to(std::string_view product, const plan::Placement& placement, plan::Endpoint endpoint) {
  const auto pool = model_pools_.find(placement.pool);
  return {.pool = pool == model_pools_.end() ? nullptr : &pool->second,
          .model = placement.model,
          .model_key = fmt::format("{} {}", plan::path_of(endpoint), placement.model),
          .answerer = answerer_at(config_, product, placement),
          .edits = placement.request};
}

Pool& Lanes::tool_pool(Id account, const std::string& endpoint) {
  const config::Pool settings{.name = endpoint, .urls = {endpoint}, .max_in_flight = calls_to_one_tool};
  const auto [at, is_new] = tool_pools_.try_emplace({account, endpoint}, settings);
  if (is_new) pools_.push_back(&at->second);
  at->second.share = calls_to_one_tool;
  return at->second;
}

Lane& Lanes::lane_for(const ReadyTask& task) {
  const std::shared_ptr<ResidentSet>& set = task.resident->set;
  const bool is_tool = task.step().kind == plan::StepKind::tool;
  const std::string_view name =
      is_tool ? task.step().tool_endpoint : core::product_of(set->terms(), task.resident->run, task.id);
  const auto endpoint = is_tool ? std::nullopt : std::optional(task.step().endpoint);
  if (const auto found = lanes_.find(std::tuple(set.get(), endpoint, name)); found != lanes_.end()) {
    return found->second;
  }

  Lane fresh{.set = set,
             .name = std::string(name),
             .is_tool = is_tool,
             .cache_salt = to_hex(set->open->key.derive("prefix cache").bytes())};
  Lane& lane = lanes_.try_emplace({set.get(), endpoint, std::string(name)}, std::move(fresh)).first->second;
  if (is_tool) {
    lane.home.pool = &tool_pool(set->row().account, lane.name);
    tools_.erase(set->row().account);  // to be read again, as the tool may have been registered a moment ago
  } else if (const plan::Product* product = config_.catalog.find_product(name)) {
    lane.home = route_to(name, product->home, task.step().endpoint);
    if (product->overflow) lane.overflow = route_to(name, *product->overflow, task.step().endpoint);
  }
  lane.queue = queue_for(lane.home.pool, task.step());
  lane.overflow.tariff.is_overflow = true;
  for (Route* route : {&lane.home, &lane.overflow}) {
    if (!route->pool) continue;
    route->pooled = &route->pool->model(route->model);
    route->reset_throttle();
  }
  for (const Pool* pool : std::set{lane.home.pool, lane.overflow.pool}) {
    if (!pool) continue;
    std::vector<Lane*>& lanes = accounts_[pool][set->row().account].lanes;
    lanes.insert(std::ranges::upper_bound(lanes, deadline_of(&lane), {}, deadline_of), &lane);
  }
  needs_overview_ = true;
  return lane;
}

void Lanes::push(ReadyTask task) {
  Lane& lane = lane_for(task);
  lane.count(task.id.step, {.queued = 1});
  lane.queue->push(std::move(task));
}

// Null when the lane can send nothing to the pool now. Otherwise `room_` has each server's free slots.
Route* Lanes::route_with_room(Lane& lane, Pool& pool, Instant now) {
  if (lane.total.queued == 0 || lane.set->awaits_more_runs) return nullptr;
  if (lane.is_tool && !tools_.contains(lane.set->row().account)) return nullptr;
  for (Route* route : {&lane.home, &lane.overflow}) {
    if (route->pool != &pool || (route == &lane.overflow && !lane.home.pool->gate.spilling)) continue;
    if (route->has_room(now) && pool.find_room(route->model_key, now, room_)) return route;
  }
  return nullptr;
}

std::optional<Lanes::Turn> Lanes::next_turn_of(Lane& lane, Pool& pool, Instant now) {
  Route* route = route_with_room(lane, pool, now);
  if (!route) return std::nullopt;
  auto pick = lane.queue->pop(
      room_, std::min({pool.share, route->pooled->throttle.limit(), route->throttle.limit()}), now);
  if (!pick) return std::nullopt;
  lane.count(pick->task.id.step, {.queued = -1});
  return Turn{lane, *route, *std::move(pick)};
}

std::optional<Lanes::Turn> Lanes::next_turn_of(AccountQueue& account, Pool& pool, Instant now) {
  const auto can_send = [&](Lane* lane) { return route_with_room(*lane, pool, now) != nullptr; };
  const std::span lanes(std::ranges::find_if(account.lanes, can_send), account.lanes.end());
  const auto serve = [&](Lane& lane, bool as_small) {
    auto turn = next_turn_of(lane, pool, now);
    if (turn) {
      account.served_small = as_small;
      account.served_at = ++turns_;
    }
    return turn;
  };

  if (!account.served_small) {
    Lane* smallest = nullptr;
    for (Lane* lane : lanes) {
      const bool is_smaller = !smallest || lane->set->row().total < smallest->set->row().total;
      if (is_smaller && is_small_beside(*lane, *lanes.front()) && can_send(lane)) smallest = lane;
    }
    if (auto turn = smallest ? serve(*smallest, true) : std::nullopt) return turn;
  }
  for (Lane* lane : lanes) {
    if (auto turn = serve(*lane, false)) return turn;
  }
  return std::nullopt;
}

std::optional<Lanes::Turn> Lanes::next_turn(Pool& pool, Instant now) {
  if (!pool.has_room()) return std::nullopt;
  in_turn_.clear();
  for (AccountQueue& account : std::views::values(accounts_[&pool])) in_turn_.push_back(&account);
  std::ranges::sort(in_turn_, {},
                    [](const AccountQueue* one) { return std::pair(one->in_flight, one->served_at); });
  for (AccountQueue* account : in_turn_) {
    if (request_bytes_ >= request_bytes_in_flight && account->request_bytes >= request_bytes_of_any_account)
      continue;
    if (auto turn = next_turn_of(*account, pool, now)) return turn;
  }
  return std::nullopt;
}

void Lanes::count_call(Lane& lane, Route& route, std::size_t server, int step, std::size_t request_bytes,
                       int change) {
  route.pool->count_call(server, change);
  route.in_flight += change;
  route.pooled->in_flight += change;
  lane.count(step, {.in_flight = change});
  AccountQueue& account = accounts_[route.pool][lane.set->row().account];
  const std::int64_t bytes = change * static_cast<std::int64_t>(request_bytes);
  account.in_flight += change;
  account.request_bytes += bytes;
  request_bytes_ += bytes;
}

void Lanes::prune() {
  for (Lane& lane : std::views::values(lanes_)) {
    lane.queue->remove_if([&](const ReadyTask& task) {
      if (!task.is_wanted()) lane.count(task.id.step, {.queued = -1});
      return !task.is_wanted();
    });
  }
}

void Lanes::retire_idle() {
  const auto is_spent = [](const Lane* lane) {
    return lane->set->slices.empty() && lane->total.in_flight == 0;
  };
  for (AccountQueues& queues : std::views::values(accounts_)) {
    for (AccountQueue& account : std::views::values(queues)) std::erase_if(account.lanes, is_spent);
    std::erase_if(queues, [](const auto& entry) { return entry.second.lanes.empty(); });
  }
  std::erase_if(lanes_, [&](const auto& lane) { return is_spent(&lane.second); });
}

Instant Lanes::next_timer(Instant now) const {
  Instant next = never;
  for (const Lane& lane : std::views::values(lanes_)) {
    if (lane.total.queued == 0) continue;
    if (const Instant warm = lane.queue->next_timer(); warm > now) next = std::min(next, warm);
    for (const Route* route : {&lane.home, &lane.overflow}) {
      if (!route->pool) continue;
      next = std::min(next, route->pool->next_timer(now));
      const Instant ready = std::max(route->throttle.paused_until(), route->pooled->ready_at());
      if (ready > now) next = std::min(next, ready);
    }
  }
  return next;
}

std::int64_t Lanes::capacity_for(const ResidentSet& set) const {
  std::int64_t capacity = 0;
  for (auto at = lanes_.lower_bound(std::tuple(&set, std::optional<plan::Endpoint>(), std::string_view()));
       at != lanes_.end() && at->second.set.get() == &set; ++at) {
    for (const Pool* pool : {at->second.home.pool, at->second.overflow.pool}) {
      const bool embeds = std::get<1>(at->first) == plan::Endpoint::embeddings && !set.terms().is_ordinary();
      if (pool) capacity = std::max(capacity, pool->ceiling() * (embeds ? texts_for_each_slot : 1));
    }
  }
  return capacity;
}

std::vector<store::Backlog> Lanes::backlog(Instant now) const {
  std::vector<store::Backlog> backlog;
  for (const Lane& lane : std::views::values(lanes_)) {
    for (const auto& [step, load] : lane.loads) {
      if (load.queued + load.in_flight == 0) continue;
      const bool has_pool = !lane.is_tool && lane.home.pool;
      backlog.push_back(
          {.run_set = lane.set->row().id,
           .step = step,
           .product = lane.is_tool ? "" : lane.name,
           .pool = has_pool ? lane.home.pool->settings().name : "",
           .queued = load.queued,
           .in_flight = load.in_flight,
           .resident_runs = lane.set->live_runs,
           .outage = outage_of(lane, now),
           .unanswered_for = load.in_flight > 0 ? time_unanswered(lane, timers(), now) : Duration()});
    }
  }
  return backlog;
}

std::string Lanes::model_outage_for(const ReadyTask& task, Instant now) {
  const Lane& lane = lane_for(task);
  return lane.is_tool ? "" : model_outage_of(lane, now);
}

bool Lanes::is_stalled(const store::Backlog& step) const {
  if (step.in_flight > 0) return false;
  const auto pool = model_pools_.find(step.pool);
  const bool is_closed = pool != model_pools_.end() && !pool->second.is_open() && !pool->second.gate.spilling;
  return is_closed || !step.outage.empty();
}

// An engine asks for twice its load and a few more, so that its load can grow before the next overview. A
// lane that has stood idle since the last one asks for nothing: its runs may be waiting for another engine's
// call, which needs the slot.
std::vector<store::ShareRequest> Lanes::share_requests() {
  std::vector<store::ShareRequest> requests;
  if (alone_) return requests;
  for (const auto& [name, pool] : model_pools_) {
    std::int64_t wanted = 0;
    for (const Lane& lane : std::views::values(lanes_)) {
      if (lane.home.pool != &pool && lane.overflow.pool != &pool) continue;
      if (!lane.was_used && lane.total.queued + lane.total.in_flight == 0) continue;
      wanted += 2 * std::max(lane.total.queued + lane.total.in_flight, lane.set->active_runs) + 4;
    }
    requests.push_back({.pool = name,
                        .ceiling = pool.ceiling(),
                        .wanted = std::min(wanted, pool.ceiling()),
                        .in_use = std::max(pool.in_flight(), pool.share)});
  }
  for (Lane& lane : std::views::values(lanes_)) lane.was_used = false;
  return requests;
}

std::vector<Id> Lanes::tool_accounts() const {
  std::set<Id> accounts;
  for (const Lane& lane : std::views::values(lanes_)) {
    if (lane.is_tool) accounts.insert(lane.set->row().account);
  }
  return {accounts.begin(), accounts.end()};
}

void Lanes::obey(const store::Overview& overview) {
  for (const store::Gate& gate : overview.gates) {
    const auto found = model_pools_.find(gate.pool);
    if (found == model_pools_.end()) continue;
    Pool& pool = found->second;
    if (gate.serving && !pool.gate.serving) pool.forget_outages();
    pool.gate = gate;
  }
  for (const auto& [name, share] : overview.shares) {
    Pool& pool = model_pools_.at(name);
    pool.share = share;
    pool.divide_limits(overview.engines);
  }
  tools_ = overview.tools;
}

const store::Destination* Lanes::destination_of(const Lane& lane) const {
  const std::vector<store::ToolRecord>& tools = tools_.at(lane.set->row().account);
  const auto tool = std::ranges::find(tools, lane.name, &store::ToolRecord::name);
  return tool == tools.end() ? nullptr : &tool->destination;
}

}  // namespace otium::engine
