#include "service/measure/speeds.h"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "estimate/speed.h"
#include "store/tables/journal.h"

namespace otium::service {
namespace {

constexpr std::int64_t most_calls_read = 100'000;

// The later calls of a large run set shared their servers with some that were not read.
void keep_earlier_half(std::vector<store::CallTime>& calls) {
  const auto middle = calls.begin() + std::ssize(calls) / 2;
  std::ranges::nth_element(calls, middle, {}, &store::CallTime::sent_at);
  calls.erase(middle, calls.end());
}

}  // namespace

std::optional<estimate::Speed> SpeedReader::speed_of(Id run_set, Id answer) {
  const std::optional<store::RunSet> set = store::find_run_set(sql_, run_set);
  const std::optional<int> step = store::find_step_of_entry(sql_, answer);
  if (!set || !step) return std::nullopt;
  if (!speeds_.contains(set->id)) speeds_[set->id] = read_speeds(*set);
  const auto found = speeds_[set->id].find(*step);
  return found == speeds_[set->id].end() ? std::nullopt : std::optional(found->second);
}

// A step whose fallback is on another pool is given the speed of the pool that it keeps busy longest.
std::map<int, estimate::Speed> SpeedReader::read_speeds(const store::RunSet& set) const {
  std::vector<store::CallTime> calls =
      store::read_call_times(sql_, set.first_run, set.last_item(), most_calls_read);
  if (std::ssize(calls) == most_calls_read) keep_earlier_half(calls);
  std::map<std::string, std::vector<estimate::TimedCall>> by_servers;
  std::map<int, double> calls_of_step;
  for (const store::CallTime& call : calls) {
    const plan::Product* product = config_.catalog.find_product(call.product);
    const std::string servers = product ? product->home.pool : fmt::format("the tool of step {}", call.step);
    by_servers[servers].push_back({call.step, call.sent_at, call.answered_at});
    ++calls_of_step[call.step];
  }

  std::map<int, estimate::Speed> speeds;
  for (const auto& [servers, its_calls] : by_servers) {
    const config::Pool* pool = config_.find_pool(servers);
    const int limit = pool ? pool->max_in_flight * std::max(1, static_cast<int>(pool->urls.size()))
                           : std::numeric_limits<int>::max();
    for (auto& [step, speed] : estimate::measure_speed(its_calls, limit)) {
      speed.servers = servers;
      speed.turn_seconds *=
          static_cast<double>(std::ranges::count(its_calls, step, &estimate::TimedCall::step)) /
          calls_of_step[step];
      if (speed.turn_seconds >= speeds[step].turn_seconds) speeds[step] = speed;
    }
  }
  return speeds;
}

}  // namespace otium::service
