#pragma once

#include <span>
#include <string_view>

// The genai-prices table. price_table/export.py generates the definitions, and describes the format.
namespace otium::config {

struct ProviderPriceData {
  std::string_view id;
  std::string_view url_pattern;  // RE2; matches the start of the provider's URLs
  std::string_view json;
};

extern const std::string_view price_table_name;  // "genai-prices 0.4.2 of 2026-12-28"
extern const std::span<const ProviderPriceData> provider_price_data;

}  // namespace otium::config
