#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/config.h"

// The providers that a model's name can select, as in openai/gpt-6-luna.
namespace otium::config {

struct Provider {
  std::string_view name;
  std::string_view kind;
  std::string_view price_provider;  // its id in the price table; empty if it is self-hosted
  std::string_view base_url;
  std::string_view url_variable;  // replaces `base_url`, as in the provider's SDK
  std::string_view api_path;      // follows either
  std::string_view key_variable;
  std::string_view preferred_key_variable;  // used instead if it is set

  bool is_hosted() const { return !price_provider.empty(); }
};

const Provider* find_provider(std::string_view name);
std::string format_provider_names();  // "openai, anthropic, …"

struct ProviderModel {
  const Provider* provider = nullptr;
  std::string model;
};

// Nullopt unless `name` is PROVIDER/NAME with a known provider.
std::optional<ProviderModel> parse_provider_model(std::string_view name);

// A pool with the provider's name, URL, dialect and key. An unset key variable is no error until
// `require_provider_key`, since a flag may yet replace the pool.
Result<Pool> make_provider_pool(const Provider& provider);
Result<> require_provider_key(const Pool& pool);

// The pool's provider as the price table names it, by its PROVIDER/NAME, host or kind. Empty if the pool is
// self-hosted.
std::string_view get_price_provider(const Pool& pool);

}  // namespace otium::config
