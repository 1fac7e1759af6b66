#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "base/money.h"
#include "base/time.h"

namespace otium::capacity {

// A pool's price over the last week, as the moments at which it changed.
class PriceHistory {
 public:
  struct Change {
    Instant at;
    Money price;
  };

  // False when it is the price already known.
  bool record(Instant now, Money price);

  // The lowest price at or under which the pool was for `share` of the time; nullopt with no history.
  std::optional<Money> quantile(double share, Instant now) const;

  const std::deque<Change>& changes() const { return changes_; }

 private:
  std::deque<Change> changes_;
};

}  // namespace otium::capacity
