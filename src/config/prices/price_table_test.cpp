#include "config/prices/price_table.h"

#include <fstream>

#include <gtest/gtest.h>

#include "core/pricing.h"

namespace otium::config {
namespace {

// price_table/expected_costs.py describes the file.
TEST(PriceTable, MatchesTheCalculationOfGenaiPrices) {
  core::Terms terms{.plan = plan::passthrough_plan()};
  const core::Run run{.input = Json::object({{"model", "product"}})};
  std::ifstream file(OTIUM_EXPECTED_COSTS);
  int call_count = 0;
  for (std::string line; std::getline(file, line);) {
    const Json expected = parse_json(line).value();
    SCOPED_TRACE(line.substr(0, line.find("calls")));
    const Instant now{std::chrono::days(expected["day"].integer().value())};
    const auto price = find_table_price(expected["provider"].text(), expected["model"].text(), now);
    EXPECT_EQ(price.has_value(), !expected["calls"].is_null());
    if (!price) continue;

    terms.prices["product"] = *price;
    for (const Json& call : expected["calls"].elements()) {
      const auto get_number = [&](std::size_t index) { return call.at(index).integer().value(); };
      const core::Usage usage{.input_tokens = get_number(1),
                              .cached_tokens = get_number(2),
                              .output_tokens = get_number(4),
                              .cache_write_tokens = get_number(3)};
      const core::Tariff tariff{.is_batch = call.at(0).text() == "batch",
                                .is_flex = call.at(0).text() == "flex"};
      // Rates and costs are rounded to a nano-dollar.
      EXPECT_NEAR(core::actual_cost(terms, run, {0}, usage, tariff).nanos, get_number(5), 1) << call.dump();
      ++call_count;
    }
  }
  EXPECT_GT(call_count, 10'000);
}

TEST(PriceTable, FindsAProviderByItsHost) {
  EXPECT_EQ(find_price_provider("https://api.together.xyz/v1"), "together");
  EXPECT_EQ(find_price_provider("https://generativelanguage.googleapis.com/v1beta/openai"), "google");
  EXPECT_EQ(find_price_provider("https://claude.googleapis.com/v1"), "anthropic");
  EXPECT_EQ(find_price_provider("https://team--vllm.modal.run/v1"), "");
  EXPECT_EQ(find_price_provider("https://llm.example.com/api.openai.com"), "");
}

}  // namespace
}  // namespace otium::config
