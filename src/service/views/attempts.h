#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/journal.h"
#include "service/context.h"

namespace otium::service {

struct AttemptView {
  std::shared_ptr<const core::Entry> entry;  // it has an `attempt`
  bool is_fallback = false;
  bool is_unpriced = false;
  Json output;
  Json response;

  // Prompts are not stored. They are rendered again from the run's input and the set's assets, and are null
  // once either is gone.
  Json prompt;
};

struct AttemptPage {
  std::optional<std::int64_t> after;  // the `sequence` of an entry
  std::optional<std::int64_t> limit;  // absent: all of them
};

struct StepAttempts {
  std::string key;
  StepStatus status = StepStatus::pending;
  Money cost;  // of the whole step, whatever the page
  bool is_unpriced = false;
  bool has_more = false;

  // Gives the page's attempts, oldest first, and then nullopt. Each prompt is rendered only when its turn
  // comes, since together they can be thousands of times larger than the run.
  std::function<std::optional<AttemptView>()> next;
  std::size_t footprint = 0;  // the memory that `next` keeps
};

Result<StepAttempts> list_attempts(const Context& context, Id account, Id run, std::string_view step_key,
                                   const AttemptPage& page);

}  // namespace otium::service
