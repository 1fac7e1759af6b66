#include "config/providers.h"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>

#include "backend/urls.h"
#include "config/prices/price_table.h"
#include "config/sections.h"

namespace otium::config {
namespace {

constexpr std::array<Provider, 8> providers{{
    {"openai", "openai", "openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", "", "OPENAI_API_KEY"},
    {"anthropic", "anthropic", "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "/v1",
     "ANTHROPIC_API_KEY"},
    {"gemini", "gemini", "google", "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL",
     "/v1beta/openai", "GEMINI_API_KEY", "GOOGLE_API_KEY"},
    {"groq", "groq", "groq", "https://api.groq.com", "GROQ_BASE_URL", "/openai/v1", "GROQ_API_KEY"},
    {"mistral", "generic", "mistral", "https://api.mistral.ai", "", "/v1", "MISTRAL_API_KEY"},
    {"deepseek", "generic", "deepseek", "https://api.deepseek.com", "", "/v1", "DEEPSEEK_API_KEY"},
    {"openrouter", "generic", "openrouter", "https://openrouter.ai", "", "/api/v1", "OPENROUTER_API_KEY"},
    {"ollama", "ollama", "", "http://127.0.0.1:11434", "OLLAMA_HOST", "/v1", "OLLAMA_API_KEY"},
}};

std::string read_variable(std::string_view name) {
  return name.empty() ? "" : environment_value(std::string(name));
}

// OLLAMA_HOST may omit the scheme, the host or the port. Without a scheme, the default port is Ollama's own.
std::string complete_ollama_url(std::string_view address) {
  if (address.contains("://")) return std::string(address);
  const std::string_view authority = address.substr(0, address.find('/'));
  const bool has_port = authority.contains(':') && !authority.ends_with(']');
  return fmt::format("http://{}{}{}{}", authority.empty() || authority.starts_with(':') ? "127.0.0.1" : "",
                     authority, has_port ? "" : ":11434", address.substr(authority.size()));
}

Result<std::string> resolve_provider_url(const Provider& provider) {
  std::string url = read_variable(provider.url_variable);
  if (url.empty()) url = provider.base_url;
  if (provider.name == "ollama") url = complete_ollama_url(url);
  const std::optional<std::string> base = base_url(url);
  if (!base) {
    return fail(Fault::invalid, "invalid_backend",
                fmt::format("the environment variable {} must be a URL such as {}", provider.url_variable,
                            provider.base_url));
  }
  const backend::UrlParts parts = backend::split_url(*base);
  if (parts.path.ends_with(provider.api_path)) return *base;
  return backend::url_at(parts, std::string(parts.path).append(provider.api_path));
}

}  // namespace

const Provider* find_provider(std::string_view name) {
  const auto found = std::ranges::find(providers, name, &Provider::name);
  return found == providers.end() ? nullptr : &*found;
}

std::string format_provider_names() {
  return fmt::to_string(fmt::join(providers | std::views::transform(&Provider::name), ", "));
}

std::optional<ProviderModel> parse_provider_model(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos || slash + 1 == name.size()) return std::nullopt;
  const Provider* provider = find_provider(name.substr(0, slash));
  if (!provider) return std::nullopt;
  return ProviderModel{provider, std::string(name.substr(slash + 1))};
}

Result<Pool> make_provider_pool(const Provider& provider) {
  Pool pool{.name = std::string(provider.name), .provider = &provider};
  pool.urls.push_back(TRY(resolve_provider_url(provider)));
  if (const backend::Dialect* dialect = find_dialect_by_name(provider.kind)) pool.dialect = dialect;
  pool.states_kind = true;
  pool.api_key = read_variable(provider.preferred_key_variable);
  if (pool.api_key.empty()) pool.api_key = read_variable(provider.key_variable);
  return pool;
}

Result<> require_provider_key(const Pool& pool) {
  if (!pool.provider || !pool.provider->is_hosted() || !pool.api_key.empty()) return {};
  return fail(Fault::invalid, "missing_api_key",
              fmt::format("the environment variable {} is not set; the provider {} requires an API key",
                          pool.provider->key_variable, pool.provider->name));
}

std::string_view get_price_provider(const Pool& pool) {
  if (pool.is_simulated()) return {};
  if (pool.provider && pool.provider->is_hosted()) return pool.provider->price_provider;
  for (const std::string& url : pool.urls) {
    if (const std::string_view id = find_price_provider(url); !id.empty()) return id;
    if (backend::split_url(url).host == "ollama.com") return "ollama";  // hosted, but not in the table
  }
  if (pool.dialect == &backend::azure_dialect()) return "azure";
  const Provider* provider = find_provider(pool.dialect->name());
  return provider ? provider->price_provider : "";
}

}  // namespace otium::config
