#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

// What stored answers show about a plan's steps. It informs quotes, and never a reservation.
namespace otium::estimate {

// Tasks, with the tokens that `Walk` gives their requests when it knows only the item's input.
struct Work {
  double tasks = 0;
  double tokens = 0;

  Work& operator+=(const Work& other) {
    tasks += other.tasks;
    tokens += other.tokens;
    return *this;
  }
};

// What tasks used, over all their attempts. Costs are in nano-dollars at today's prices.
struct Consumption {
  double calls = 0;
  double input_tokens = 0;
  double output_tokens = 0;
  double input_cost = 0;
  double output_cost = 0;  // a tool's whole price too

  double cost() const { return input_cost + output_cost; }

  Consumption& operator+=(const Consumption& other) {
    calls += other.calls;
    input_tokens += other.input_tokens;
    output_tokens += other.output_tokens;
    input_cost += other.input_cost;
    output_cost += other.output_cost;
    return *this;
  }
};

struct Speed {
  std::string servers;      // steps with the same name here take turns, and others run side by side
  double turn_seconds = 0;  // how much longer one more call keeps those servers busy
  Duration latency{};       // of a call that waits behind no other
  int calls_at_once = 0;    // the most that were in flight
};

// What some items add to the list of a set step.
struct ListSize {
  double items = 0;
  double elements = 0;
  double bytes = 0;  // Of the elements as JSON.

  ListSize& operator+=(const ListSize& other) {
    items += other.items;
    elements += other.elements;
    bytes += other.bytes;
    return *this;
  }

  ListSize scale_to(double item_count) const {
    const double factor = items > 0 ? item_count / items : 0;
    return {item_count, elements * factor, bytes * factor};
  }
};

// What a set step used in an earlier run set of `items` items. `calls` is positive.
struct SetStepUsage {
  std::int64_t items = 0;
  std::int64_t calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
};

struct StepMeasurement {
  // How often the step runs.
  std::int64_t items = 0;    // whose input alone does not rule it out
  std::int64_t decided = 0;  // those of them for which every earlier step has ended
  Work expected;             // of those, by their input
  Work needed;               // and as it turned out

  // What it uses when it does.
  Work answered;
  Consumption used;
  double squared_costs = 0;  // of each item

  std::optional<Speed> speed;
  std::optional<double> share_asked;  // of the step's rows, by its shortcut

  // Of a set step that lists an item step's outputs.
  ListSize list;
  std::optional<SetStepUsage> set_usage;

  bool has_answers() const { return answered.tasks > 0; }

  // Items that got past the earlier steps first are no fair sample, so nearly all must have.
  bool shows_frequency() const { return decided >= 20 && 10 * decided >= 9 * items && expected.tasks > 0; }
};

struct Measurements {
  std::int64_t items = 0;
  std::vector<StepMeasurement> steps;  // by step, or empty
};

}  // namespace otium::estimate
