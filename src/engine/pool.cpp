#include "engine/pool.h"

#include <algorithm>

#include <fmt/core.h>

namespace otium::engine {
namespace {

constexpr Duration first_probe = 250ms;
constexpr Duration slowest_probe = 5s;

}  // namespace

void ServerHealth::note_back() {
  outage.clear();
  failed_probes = 0;
  failures = 0;
}

void ServerHealth::note_answer(Instant sent_at, Instant now) {
  note_back();
  answered_at = now;
  answered_call_sent_at = std::max(answered_call_sent_at, sent_at);
}

void ServerHealth::note_canary_answer(Instant now) {
  note_back();
  answered_canary_at = now;
}

void ServerHealth::note_outage(std::string cause, Duration retry_after, Instant now) {
  outage = std::move(cause);
  // Calls that were in flight together fail together, and must lengthen the wait only once.
  if (now < probe_at) return;
  probe_at = now + std::max(back_off(++failed_probes, first_probe, slowest_probe),
                            std::min<Duration>(retry_after, 1min));
}

bool PooledModel::is_stalled(Instant now) const {
  return throttle.is_stalled(now) || pacer.paused_until() >= now + noticeable_pause;
}

Pool::Pool(config::Pool settings, bool alone)
    : settings_(std::move(settings)), in_flight_by_server_(settings_.urls.size()) {
  const std::int64_t slots = alone && keeps_calls_to_slots() ? settings_.limits.slots.value_or(0) : 0;
  slots_.assign(settings_.urls.size(), SlotNumbers(static_cast<int>(slots)));
}

// Calls that queue at a server would take its slots in turn, and each would push out another's prefix.
bool Pool::keeps_calls_to_slots() const {
  const std::optional<std::int64_t> slots = settings_.limits.slots;
  return settings_.dialect->caching() == backend::Caching::for_each_slot &&
         (slots ? settings_.max_in_flight <= *slots : settings_.states_max_in_flight);
}

PooledModel& Pool::model(const std::string& name) {
  const backend::Dialect& dialect = *settings_.dialect;
  const bool is_remote = !settings_.urls.empty() && settings_.urls.front().starts_with("https://");
  const Pacer pacer(!name.empty() && (dialect.is_hosted() || is_remote), dialect.counts_token_limit());
  return models_.try_emplace(name, PooledModel{Throttle(std::max<std::int64_t>(ceiling(), 1)), pacer})
      .first->second;
}

// An engine with most of the pool's slots has most of its work, and one with few may soon have more.
void Pool::divide_limits(std::int64_t engines) {
  const auto part = [](std::int64_t some, std::int64_t all) {
    return static_cast<double>(some) / static_cast<double>(std::max<std::int64_t>(all, 1));
  };
  for (auto& [name, model] : models_)
    model.pacer.set_share(std::max(part(share, ceiling()), part(1, engines)));
}

std::vector<ServerHealth>& Pool::healths(const std::string& model_key) {
  return health_.try_emplace(model_key, settings_.urls.size()).first->second;
}

bool Pool::find_room(const std::string& model_key, Instant now, std::vector<std::int64_t>& room) {
  const std::int64_t servers = std::ssize(in_flight_by_server_);
  room.clear();
  for (const ServerHealth& health : healths(model_key)) {
    const std::int64_t free = (share + servers - 1) / servers - in_flight_by_server_[room.size()];
    const bool may_probe = !health.probing && now >= health.probe_at;
    room.push_back(health.is_up() || may_probe ? free : 0);
  }
  return std::ranges::any_of(room, [](std::int64_t free) { return free > 0; });
}

void Pool::count_call(std::size_t server, int change) {
  in_flight_by_server_[server] += change;
  in_flight_ += change;
}

// A pool's servers have one key, and so may well have one rate limit.
void Pool::note_failed_innocent(const std::string& model_key, std::size_t server, int status, Instant now) {
  constexpr int too_many_requests = 429;
  health(model_key, server).failed_innocent_at[status] = now;
  if (status != too_many_requests) return;
  for (ServerHealth& other : healths(model_key)) other.failed_innocent_at[status] = now;
}

std::string Pool::outage(const std::string& model_key) {
  if (settings_.urls.empty()) {
    return fmt::format("the pool '{}' has no url: start otiumd with --backend or --config", settings_.name);
  }
  if (!is_open()) return {};
  const std::vector<ServerHealth>& all = healths(model_key);
  return std::ranges::none_of(all, &ServerHealth::is_up) ? all.front().outage : "";
}

Instant Pool::answered_at(const std::string& model_key) {
  Instant latest = Evidence::long_ago;
  for (const ServerHealth& health : healths(model_key)) latest = std::max(latest, health.answered_at);
  return latest;
}

bool Pool::is_down_from_the_start(const std::string& model_key) {
  return std::ranges::none_of(
      healths(model_key), [](const ServerHealth& health) { return health.is_up() || health.has_answered(); });
}

Instant Pool::next_timer(Instant now) const {
  Instant next = never;
  for (const auto& [model_key, healths] : health_) {
    for (const ServerHealth& health : healths) {
      if (!health.is_up() && health.probe_at > now) next = std::min(next, health.probe_at);
    }
  }
  return next;
}

}  // namespace otium::engine
