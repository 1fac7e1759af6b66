#include "cli/price_summary.h"

#include <algorithm>

#include <fmt/core.h>

#include "cli/display.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

// Exact, with at least two decimals.
std::string format_rate(const Json& dollars) {
  const Money rate = money_in(dollars);
  constexpr std::int64_t nanos_per_cent = 10'000'000;
  return rate.nanos % nanos_per_cent == 0 ? fmt::format("${:.2f}", dollars.real().value_or(0))
                                          : "$" + rate.dollars();
}

std::string format_hosted_price(const Json& price) {
  const std::string model = on_one_line(price["hosted_model"].text());
  if (price["input"].is_null())
    return fmt::format("{}: unpriced; state its price with --price IN,OUT", model);
  return fmt::format("{}: {} in, {} cached, {} out per million tokens ({})", model,
                     format_rate(price["input"]), format_rate(price["cached_input"]),
                     format_rate(price["output"]),
                     price["table"].is_null() ? "as configured" : price["table"].text());
}

}  // namespace

bool has_example_prices(const Json& prices) {
  return std::ranges::any_of(
      prices.members(), [](const Json::Member& entry) { return entry.second["origin"].text() == "example"; });
}

std::vector<std::string> format_hosted_prices(const Json& prices) {
  std::vector<std::string> lines;
  const auto add_line = [&](const Json& price) {
    if (price["hosted_model"].is_null()) return;
    std::string line = format_hosted_price(price);
    if (!std::ranges::contains(lines, line)) lines.push_back(std::move(line));
  };
  for (const auto& [product, price] : prices.members()) {
    add_line(price);
    add_line(price["overflow"]);
  }
  return lines;
}

}  // namespace otium::cli
