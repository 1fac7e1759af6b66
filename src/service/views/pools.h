#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "service/context.h"
#include "service/views/progress.h"

namespace otium::service {

struct PoolView {
  const config::Pool* pool = nullptr;  // in the context's configuration
  std::string state;
  std::optional<Money> price;
  std::int64_t queued = 0;
  std::int64_t in_flight = 0;
  bool spilling = false;
  bool is_stopped = false;  // by an admin
  std::vector<Hold> holds;  // they name no step and count no runs
};

// Nothing watches an always-on pool that has no calls, so this asks its servers, which may take seconds.
Result<std::vector<PoolView>> list_pools(const Context& context);

enum class PoolOrder : std::uint8_t {
  start,   // now, whatever its holds; it stops again once it is idle
  stop,    // now, whatever waits for it; it stays off until the next order
  resume,  // start and stop by the policy again
};

// For a pool that has `capacity`. Returns before the pool has obeyed.
Result<PoolView> order_pool(const Context& context, std::string_view name, PoolOrder order);

}  // namespace otium::service
