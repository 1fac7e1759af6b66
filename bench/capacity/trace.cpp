#include "trace.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/core.h>

#include "base/files.h"

namespace otium::bench {
namespace {

void price_on_demand(Trace& trace) {
  constexpr double premium = 3;
  trace.on_demand_price = premium * std::reduce(trace.prices.begin(), trace.prices.end()) / trace.ticks();
}

// Spells with a machine and without one, of exponential lengths.
void generate_availability(Dice& dice, Trace& trace, int ticks) {
  const double share = dice.between(0.2, 0.9);
  const double mean_life_ticks = trace.ticks_in(1h) * std::exp(dice.between(std::log(0.5), std::log(12)));
  const double loss_chance = 1 / mean_life_ticks;
  const double return_chance = loss_chance * share / (1 - share);
  bool available = dice.between(0, 1) < share;
  for (int tick = 0; tick < ticks; ++tick) {
    if (dice.between(0, 1) < (available ? loss_chance : return_chance)) available = !available;
    trace.available.push_back(available);
  }
}

// An hourly price: a daily swing, and a walk that drifts back to the middle.
void generate_prices(Dice& dice, Trace& trace) {
  const double swing = dice.between(0, 0.3);
  double walk = 0;
  for (int hour = 0; hour * trace.ticks_in(1h) < trace.ticks(); ++hour) {
    walk = 0.85 * walk + dice.between(-0.15, 0.15);
    const double price = std::exp(walk + swing * std::sin(hour * 2 * std::numbers::pi / 24));
    trace.prices.insert(trace.prices.end(), trace.ticks_in(1h), price);
  }
}

}  // namespace

Trace generate_trace(Dice& dice, bool price_moves) {
  Trace trace{.gap = 3min};
  generate_availability(dice, trace, trace.ticks_in(14 * 24h));
  if (price_moves) generate_prices(dice, trace);
  trace.prices.resize(trace.available.size(), 1);
  price_on_demand(trace);
  return trace;
}

Result<Trace> read_trace(const std::string& path) {
  const auto refuse = [&](std::string_view why) {
    return fail(Fault::invalid, "bad_trace", fmt::format("{}: {}", path, why));
  };
  const std::string text = TRY(read_whole_file(path));
  const auto document = parse_json(std::string_view(text).substr(text.starts_with("\uFEFF") ? 3 : 0));
  if (!document) return refuse(fmt::format("not JSON in UTF-8: {}", document.error().message));

  const double gap_seconds = (*document)["metadata"]["gap_seconds"].real().value_or(0);
  if (gap_seconds < 10 || gap_seconds > 3600) return refuse("metadata.gap_seconds must be from 10 to 3600");
  const auto& machines = (*document)["data"].elements();
  const auto& prices = (*document)["prices"].elements();
  const auto is_amount = [](const Json& value) { return value.real() >= 0 && value.real() < 1e6; };
  if (machines.empty() || !std::ranges::all_of(machines, is_amount)) {
    return refuse("data must list the number of machines available at each tick");
  }
  if (!(*document)["prices"].is_null() &&
      (prices.size() != machines.size() || !std::ranges::all_of(prices, is_amount))) {
    return refuse("prices must have a number for each tick of data");
  }

  Trace trace{.gap = from_seconds(gap_seconds)};
  for (const Json& count : machines) trace.available.push_back(count.real() >= 1);
  for (const Json& price : prices) trace.prices.push_back(price.real().value_or(0));
  trace.prices.resize(machines.size(), 1);
  price_on_demand(trace);
  if (trace.on_demand_price == 0) return refuse("prices are all zero");
  return trace;
}

}  // namespace otium::bench
