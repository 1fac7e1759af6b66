#pragma once

#include <string_view>

#include "trace.h"

namespace otium::bench {

// One job on a trace, in ticks. A machine is billed from when it is asked for, and works after the
// changeover.
struct Trial {
  const Trace& trace;
  int start = 0;
  int window = 0;
  int work = 0;
  int changeover = 0;

  bool available(int tick) const { return trace.available[start + tick]; }
  double price(int tick) const { return trace.prices[start + tick]; }
};

struct Outcome {
  double cost = 0;
  bool missed = false;
};

struct Contender {
  std::string_view name;
  Outcome (*replay)(const Trial&);
};

Outcome replay_otium(const Trial& trial);
Outcome replay_on_demand(const Trial& trial);
Outcome replay_greedy(const Trial& trial);
Outcome replay_greedy_with_both(const Trial& trial);
Outcome replay_uniform_progress(const Trial& trial);
Outcome offline_optimum(const Trial& trial);

}  // namespace otium::bench
