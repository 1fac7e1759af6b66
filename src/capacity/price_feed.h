#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "capacity/waiting.h"
#include "config/config.h"

namespace otium::capacity {

// One number of dollars, as a person or a program would write it: "0.60", "$0.6", "6e-1".
Result<Money> parse_price(std::string_view text);

// Polls a pool's price. Never blocks.
class PriceFeed {
 public:
  PriceFeed(std::string pool, const config::PriceSource& source) : pool_(std::move(pool)), source_(source) {}

  void observe(Instant now);

  bool has_answered() const { return price_ || !trouble_.empty(); }
  std::optional<Money> price() const { return price_; }  // outlasts a few failed readings
  const std::string& trouble() const { return trouble_; }

 private:
  std::string pool_;
  const config::PriceSource& source_;
  std::optional<Money> price_;
  std::string trouble_;
  int failures_ = 0;
  Timer next_reading_;
  BackgroundWork<Result<Money>> reading_;
};

}  // namespace otium::capacity
