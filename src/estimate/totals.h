#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/money.h"
#include "base/time.h"

namespace otium::estimate {

// Where token counts come from, the weakest first.
enum class Basis : std::uint8_t { guessed, declared, measured };

// What is left to do of one step, summed over all runs. Unless they are measured, calls and tokens are those
// of first attempts.
struct StepTotals {
  std::string key;
  std::int64_t calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  Money p50_cost;
  Money p95_cost;
  Basis basis = Basis::guessed;
  std::int64_t measured_answers = 0;

  // The figures above are for asking every row. A shortcut would probably ask only this share, if that is
  // known.
  bool has_shortcut = false;
  std::optional<double> share_asked;

  bool is_unpriced = false;  // it calls an unpriced model, so its costs are unknown
};

// The estimate of a run set.
struct Totals {
  std::int64_t runs = 0;            // the invalid ones included
  std::int64_t invalid_inputs = 0;  // these cost nothing
  std::int64_t carried_steps = 0;   // that had already ended, summed over the runs
  Money p50_cost;
  Money p95_cost;
  Duration p50_duration{};  // of one average item, which waits behind no other
  Duration p95_duration{};
  double call_seconds = 0;           // of all calls, one after another
  std::optional<Duration> duration;  // of the whole run set, when speeds have been measured
  int measured_calls_at_once = 0;    // the most that were in flight then
  std::int64_t measured_items = 0;
  std::vector<StepTotals> steps;

  Json serialize_cost(Money cost) const;  // null if a step is unpriced
};

// As POST /v1/batches/estimate and `--dry-run --json` show it.
Json to_json(const Totals& totals);

}  // namespace otium::estimate
