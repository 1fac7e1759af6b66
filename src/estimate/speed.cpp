#include "estimate/speed.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace otium::estimate {
namespace {

// A call is sent or answered.
struct Moment {
  Instant at;
  bool is_sending = false;
  std::size_t call = 0;
};

std::vector<Moment> in_order_of_time(std::span<const TimedCall> calls) {
  std::vector<Moment> moments;
  for (std::size_t call = 0; call < calls.size(); ++call) {
    moments.push_back({calls[call].sent_at, true, call});
    moments.push_back({std::max(calls[call].answered_at, calls[call].sent_at + 1us), false, call});
  }
  std::ranges::sort(moments, {},
                    [](const Moment& one) { return std::tuple(one.at, one.is_sending, one.call); });
  return moments;
}

// How many calls the servers work on at once, of the `peak` that they were sent. By Little's law that is
// their rate when full, times the latency of a call that found them idle. Both latencies are those of the
// step that was called first, which has met every load on the way up.
double count_slots(std::span<const TimedCall> calls, const std::vector<Moment>& moments, int peak) {
  std::vector<std::pair<int, double>> latencies;  // each after the load that its call met
  const int first_step = calls[moments.front().call].step;
  int load = 0;
  for (const Moment& moment : moments) {
    load += moment.is_sending ? 1 : -1;
    const TimedCall& call = calls[moment.call];
    if (moment.is_sending && call.step == first_step)
      latencies.emplace_back(load, seconds(call.answered_at - call.sent_at));
  }
  std::ranges::stable_sort(latencies, {}, [](const auto& one) { return one.first; });
  const auto mean = [](std::span<const std::pair<int, double>> some) {
    double sum = 0;
    for (const auto& [its_load, latency] : some) sum += latency;
    return sum / static_cast<double>(some.size());
  };
  const std::size_t few = std::clamp<std::size_t>(peak / 16, 1, latencies.size());
  const double idle = mean(std::span(latencies).first(few));
  const double full = mean(std::span(latencies).last((latencies.size() + 3) / 4));
  // Latencies vary, so a small difference is no sign of a queue.
  return idle >= full / 2 ? peak : std::max(1.0, peak * idle / full);
}

}  // namespace

// The calls in flight share each moment's work evenly, and servers with a slot to spare do less work.
std::map<int, Speed> measure_speed(std::span<const TimedCall> calls, int limit) {
  if (calls.empty()) return {};
  const std::vector<Moment> moments = in_order_of_time(calls);
  int load = 0;
  int peak = 0;
  for (const Moment& moment : moments) peak = std::max(peak, load += moment.is_sending ? 1 : -1);
  const double slots = count_slots(calls, moments, peak);

  std::map<int, std::pair<double, double>> served;  // by step, its seconds in a slot and its calls
  double seconds_in_slot = 0;                       // of a call that had been in flight from the start
  Instant now = moments.front().at;
  for (const Moment& moment : moments) {
    if (load > 0) seconds_in_slot += seconds(moment.at - now) * std::min(1.0, slots / load);
    now = moment.at;
    load += moment.is_sending ? 1 : -1;
    auto& [time, count] = served[calls[moment.call].step];
    time += moment.is_sending ? -seconds_in_slot : seconds_in_slot;
    count += moment.is_sending ? 1 : 0;
  }

  std::map<int, Speed> speeds;
  for (const auto& [step, sums] : served) {
    const double latency = sums.first / sums.second;
    speeds[step] = {.turn_seconds = latency / std::min<double>(slots, limit),
                    .latency = from_seconds(latency),
                    .calls_at_once = peak};
  }
  return speeds;
}

}  // namespace otium::estimate
