#pragma once

#include <cstdint>
#include <optional>

#include "config/config.h"
#include "engine/resident.h"
#include "estimate/request_bound.h"

namespace otium::engine {

// The worst-case cost of a task's next call, as a function of the output limit that is added to its request.
// It holds on the product's own pool and on its overflow, whatever the prompt cache does.
class CallCost {
 public:
  CallCost(ReadyTask task, const config::Config& config);

  const ReadyTask& get_task() const { return task_; }
  bool is_free() const;
  bool lacks_output_limit() const;

  Money compute_max_cost(std::int32_t output_limit, core::Tariff tariff) const;
  // At the standard price, plus the cost of the canary that may follow a failure of the call.
  Money compute_max_cost_with_canary(std::int32_t output_limit) const;
  Money compute_max_canary_cost() const;

  // These three return 0 unless `lacks_output_limit()`. An answer that the maximum truncates is final.
  std::int32_t get_max_output_limit() const;
  // Enough for an answer several times as long as any that the step has had.
  std::int32_t get_preferred_output_limit() const;
  // A smaller limit would probably truncate the answer.
  std::int32_t get_min_output_limit() const;

  // How many calls of this kind its pool can work on at a time.
  std::int64_t get_concurrency() const { return concurrency_; }

 private:
  Money compute_cost(std::int32_t output_limit, const core::Usage& extra, core::Tariff tariff = {}) const;
  std::int32_t clamp_output_limit(std::int64_t token_count) const;

  ReadyTask task_;
  core::Usage max_canary_usage_;
  estimate::RequestBound home_;
  std::optional<estimate::RequestBound> overflow_;
  std::int64_t context_tokens_ = 0;  // 0 if the server has not reported it.
  std::int64_t concurrency_ = 0;
};

}  // namespace otium::engine
