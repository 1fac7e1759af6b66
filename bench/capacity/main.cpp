// Replays spot availability in virtual time through the real capacity policy, beside its baselines.

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include <fmt/core.h>

#include "base/text.h"
#include "replay.h"

namespace otium::bench {
namespace {

constexpr Duration window = 24h;
constexpr Duration changeover = 12min;
constexpr int trials_per_regime = 1000;

enum Column : std::uint8_t { otium, on_demand, greedy, uniform_progress };
constexpr std::array<Contender, 6> contenders{{{"Otium", replay_otium},
                                               {"On-demand at once", replay_on_demand},
                                               {"Greedy", replay_greedy},
                                               {"Uniform Progress", replay_uniform_progress},
                                               {"Greedy, both at once", replay_greedy_with_both},
                                               {"Offline optimum", offline_optimum}}};

// The share of its window that a job fills.
struct Regime {
  std::string_view name;
  double least = 0;
  double most = 0;
};
constexpr std::array<Regime, 3> regimes{{{"loose", 0.05, 0.3}, {"middling", 0.3, 0.6}, {"tight", 0.6, 0.95}}};

struct Score {
  double cost = 0;  // the mean, as a share of on-demand's
  int misses = 0;
};
using Scores = std::array<Score, contenders.size()>;

Scores score(std::span<const Trace> traces, const Regime& regime, Dice& dice) {
  Scores scores;
  for (int count = 0; count < trials_per_regime; ++count) {
    const Trace& trace = traces[count % traces.size()];
    Trial trial{.trace = trace, .window = trace.ticks_in(window), .changeover = trace.ticks_in(changeover)};
    trial.start = static_cast<int>(dice.between(0, trace.ticks() - trial.window));
    trial.work = std::max(1, static_cast<int>(trial.window * dice.between(regime.least, regime.most)));

    const double on_demand_cost = replay_on_demand(trial).cost;
    for (std::size_t column = 0; column < contenders.size(); ++column) {
      const Outcome outcome = contenders[column].replay(trial);
      scores[column].cost += outcome.cost / on_demand_cost / trials_per_regime;
      scores[column].misses += outcome.missed ? 1 : 0;
    }
  }
  return scores;
}

void print_heading() {
  fmt::print("Mean cost as a share of on-demand's, and missed deadlines of {} jobs\n\n", trials_per_regime);
  fmt::print("| {:<13} | {:<8} |", "Market", "Deadline");
  for (const Contender& contender : contenders) fmt::print(" {:>9} |", contender.name);
  fmt::print(" Target |\n|---|---|---:|---:|---:|---:|---:|---:|---|\n");
}

void print_rows(std::string_view market, std::span<const Trace> traces, Dice& dice) {
  for (const Regime& regime : regimes) {
    const Scores scores = score(traces, regime, dice);
    fmt::print("| {:<13} | {:<8} |", market, regime.name);
    for (std::size_t column = 0; column < contenders.size(); ++column) {
      const auto cell = fmt::format("{:.1f}%, {}", 100 * scores[column].cost, scores[column].misses);
      fmt::print(" {:>{}} |", cell, std::max<std::size_t>(contenders[column].name.size(), 9));
    }
    const bool met = scores[otium].misses <= scores[on_demand].misses &&
                     scores[otium].cost <= std::min(scores[greedy].cost, scores[uniform_progress].cost);
    fmt::print(" {:<6} |\n", met ? "met" : "missed");
  }
}

Result<> replay_file(const std::string& path, Dice& dice) {
  const Trace trace = TRY(read_trace(path));
  if (trace.ticks() < trace.ticks_in(window)) {
    return fail(Fault::invalid, "bad_trace", fmt::format("{}: a trace must last a day or more", path));
  }
  print_heading();
  print_rows("given", {&trace, 1}, dice);
  return {};
}

void replay_generated(Dice& dice) {
  print_heading();
  for (const bool price_moves : {false, true}) {
    std::vector<Trace> traces(100);
    std::ranges::generate(traces, [&] { return generate_trace(dice, price_moves); });
    print_rows(price_moves ? "moving price" : "steady price", traces, dice);
  }
}

int run(std::span<char*> arguments) {
  std::optional<std::string> path;
  std::optional<std::int64_t> seed = 1;
  for (; arguments.size() >= 2; arguments = arguments.subspan(2)) {
    const std::string_view flag = arguments[0];
    if (flag != "--trace" && flag != "--seed") break;
    if (flag == "--trace") path = arguments[1];
    if (flag == "--seed") seed = parse_integer(arguments[1]);
  }
  if (!arguments.empty() || !seed) {
    fmt::print(stderr, "usage: capacity_bench [--trace FILE] [--seed N]\n");
    return 2;
  }

  Dice dice(*seed);
  if (!path) {
    replay_generated(dice);
  } else if (const auto replayed = replay_file(*path, dice); !replayed) {
    fmt::print(stderr, "{}\n", replayed.error().message);
    return 1;
  }
  return 0;
}

}  // namespace
}  // namespace otium::bench

int main(int count, char** words) { return otium::bench::run(std::span(words, count).subspan(1)); }
