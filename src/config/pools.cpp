#include <algorithm>

#include <fmt/core.h>

#include "backend/batches/batch_api.h"
#include "base/files.h"
#include "base/text.h"
#include "config/providers.h"
#include "config/sections.h"

namespace otium::config {
namespace {

bool is_http_url(std::string_view url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return false;
  const std::string_view rest = url.substr(url.find("//") + 2);
  return !rest.empty() && rest.find_first_of("/:?#") != 0 &&
         std::ranges::none_of(rest, [](unsigned char byte) { return byte <= ' '; });
}

std::string read_url(const Field& field) {
  const auto url = field.text();
  if (url && !is_http_url(*url)) field.expect("a URL that starts with http:// or https://");
  return url.value_or("");
}

std::vector<std::string> read_server_urls(const Field& field) {
  std::vector<std::string> urls;
  for (const Field& element : field.one_or_many()) {
    const auto url = base_url(element.node()->text);
    if (!url) {
      element.expect("a URL such as http://127.0.0.1:8000/v1");
    } else if (std::ranges::contains(urls, *url)) {
      element.report("bad_value", "this URL is in the list twice");
    } else {
      urls.push_back(*url);
    }
  }
  if (field && field.node()->is_sequence() && field.node()->elements.empty())
    field.expect("at least one URL");
  return urls;
}

// Null when it is absent or mistaken.
const backend::Dialect* read_kind(const Field& field) {
  const auto dialects = backend::all_dialects();
  std::vector<std::string> names;
  for (const backend::Dialect* dialect : dialects) names.emplace_back(dialect->name());
  const auto index = field.choice(names);
  return index ? dialects[*index] : nullptr;
}

std::vector<std::string> read_command(const Field& field, const Resolver& resolver) {
  if (!field) return {};
  if (field.node()->elements.empty()) {
    field.expect("a list of a program and its arguments, such as [./gpu.sh, up]; no shell reads it");
    return {};
  }
  std::vector<std::string> words = field.texts();
  if (words[0].contains('/')) words[0] = resolver.resolve(words[0]);
  return words;
}

PriceSource read_price_source(const Field& field, const Resolver& resolver) {
  field.allow({"file", "url", "command", "max", "poll"});
  const auto is_given = [&](const char* key) { return static_cast<bool>(field[key]); };
  const auto sources = std::ranges::count_if(std::initializer_list{"file", "url", "command"}, is_given);
  if (sources != 1 && field.node()->is_mapping()) {
    field.report_key("bad_value", "a price comes from exactly one of `file`, `url` and `command`");
  }
  return {.file = resolver.read_path(field["file"]),
          .url = read_url(field["url"]),
          .command = read_command(field["command"], resolver),
          .max = field["max"].dollars(),
          .poll = field["poll"].duration(1ms).value_or(PriceSource().poll)};
}

Kubernetes read_kubernetes(const Field& field, const Resolver& resolver) {
  field.allow({"deployment", "namespace", "replicas", "server", "token_file", "ca_file"});
  const Kubernetes defaults;
  return {.deployment = field.require("deployment", "vllm").text().value_or(""),
          .namespace_name = field["namespace"].text().value_or(defaults.namespace_name),
          .replicas = static_cast<int>(field["replicas"].integer(1, 10'000).value_or(defaults.replicas)),
          .server = read_url(field["server"]),
          .token_file = resolver.read_path(field["token_file"]),
          .ca_file = resolver.read_path(field["ca_file"])};
}

// Each driver needs some keys and would silently ignore the others.
void check_driver_keys(const Field& field, DriverKind driver) {
  const auto check = [&](std::string_view key, bool is_used, std::string_view example) {
    if (is_used) field.require(key, example);
    if (!is_used && field[key]) {
      field[key].report_key("unknown_key", fmt::format("`{}` means nothing to the driver `{}`; remove it",
                                                       key, field["driver"].text().value_or("command")));
    }
  };
  check("start", driver != DriverKind::kubernetes, "[./gpu.sh, up]");
  check("stop", driver == DriverKind::command, "[./gpu.sh, down]");
  check("kubernetes", driver == DriverKind::kubernetes, "{ deployment: vllm }");
}

Capacity read_capacity(const Field& field, const Resolver& resolver) {
  field.allow({"driver", "start", "stop", "kubernetes", "startup", "idle_stop", "gather", "price"});
  Capacity capacity;
  const auto driver = field["driver"].choice({"process", "command", "kubernetes"});
  if (driver) capacity.driver = static_cast<DriverKind>(*driver);
  if (driver || !field["driver"]) check_driver_keys(field, capacity.driver);
  capacity.start = read_command(field["start"], resolver);
  capacity.stop = read_command(field["stop"], resolver);
  if (field["kubernetes"]) capacity.kubernetes = read_kubernetes(field["kubernetes"], resolver);
  capacity.startup = field["startup"].duration().value_or(capacity.startup);
  capacity.idle_stop = field["idle_stop"].duration().value_or(capacity.idle_stop);
  capacity.gather = field["gather"].duration().value_or(capacity.gather);
  if (field["price"]) capacity.price = read_price_source(field["price"], resolver);
  return capacity;
}

std::optional<BatchApi> read_batch_api(const Field& field, const Pool& pool) {
  BatchApi settings;
  if (field.node()->is_mapping()) {
    field.allow({"poll", "gather", "max_requests", "max_bytes", "models", "on_error"});
    if (const auto index = field["on_error"].choice({"hold", "direct"}))
      settings.on_error = static_cast<BatchApi::OnError>(*index);
    settings.poll = field["poll"].duration(1ms).value_or(settings.poll);
    settings.gather = field["gather"].duration().value_or(settings.gather);
    settings.max_requests = field["max_requests"].integer(1, 100'000).value_or(settings.max_requests);
    settings.max_bytes = field["max_bytes"].integer(1000, 1'000'000'000).value_or(settings.max_bytes);
    for (const Field& model : field["models"].entries())
      settings.models[model.key()] = model.text().value_or(model.key());
  } else if (!field.flag().value_or(false)) {
    return std::nullopt;
  }
  if (!backend::has_batch_api(*pool.dialect)) {
    field.report_key("bad_value", fmt::format("`batch_api` works with the kinds {}; set the pool's `kind`",
                                              backend::kinds_with_batch_api));
  } else if (pool.urls.size() > 1 || pool.capacity) {
    field.report_key("bad_value", "a pool with `batch_api` has one `url` and no `capacity`");
  }
  return settings;
}

// Without a `url`, a pool is the provider's that its name or else its `kind` names.
Pool read_pool_address(const Field& field) {
  const backend::Dialect* dialect = read_kind(field["kind"]);
  const Provider* provider = find_provider(field.key());
  if (!provider && dialect) provider = find_provider(dialect->name());

  Pool pool;
  if (dialect && dialect->is_simulated()) {
    pool.urls = {"simulated"};
  } else if (field["url"] || !provider) {
    pool.urls = read_server_urls(field.require("url", "http://127.0.0.1:8000/v1"));
    if (!pool.urls.empty()) pool.dialect = &backend::dialect_for_url(pool.urls.front());
  } else if (Result<Pool> provided = make_provider_pool(*provider)) {
    pool = *std::move(provided);
  } else {
    field.report_key("bad_value", provided.error().message);
  }
  pool.name = field.key();
  if (dialect) pool.dialect = dialect;
  pool.states_kind |= dialect != nullptr;
  return pool;
}

}  // namespace

const backend::Dialect* find_dialect_by_name(std::string_view kind) {
  const auto dialects = backend::all_dialects();
  const auto found = std::ranges::find(dialects, kind, &backend::Dialect::name);
  return found == dialects.end() ? nullptr : *found;
}

std::optional<std::string> base_url(std::string_view url) {
  url = trim(url);
  if (!is_http_url(url) || url.contains('#')) return std::nullopt;
  const std::string_view query = url.substr(std::min(url.find('?'), url.size()));
  url.remove_suffix(query.size());
  while (url.ends_with('/')) url.remove_suffix(1);
  constexpr std::string_view endpoint = "/chat/completions";
  if (url.ends_with(endpoint)) url.remove_suffix(endpoint.size());
  if (url.ends_with("/v1/messages")) url = url.substr(0, url.rfind('/'));
  if (!is_http_url(url)) return std::nullopt;
  return std::string(url).append(query == "?" ? "" : query);
}

Pool read_pool(const Field& field, const Resolver& resolver) {
  field.allow(
      {"url", "kind", "api_key_env", "ca_file", "max_in_flight", "timeout", "capacity", "batch_api", "flex"});
  Pool pool = read_pool_address(field);
  if (field["api_key_env"]) pool.api_key = resolver.read_secret(field["api_key_env"]);
  pool.ca_file = resolver.read_path(field["ca_file"]);
  if (resolver.with_secrets && !pool.ca_file.empty()) {
    if (const auto read = read_whole_file(pool.ca_file); !read)
      field["ca_file"].report("bad_value", read.error().message);
  }
  pool.max_in_flight =
      static_cast<int>(field["max_in_flight"].integer(1, most_in_flight).value_or(pool.max_in_flight));
  pool.states_max_in_flight = static_cast<bool>(field["max_in_flight"]);
  pool.timeout = field["timeout"].duration(1ms).value_or(pool.timeout);
  pool.flex = field["flex"].flag().value_or(false);
  if (pool.flex && !pool.supports_flex())
    field["flex"].report_key("bad_value",
                             "`flex` works with the kinds openai and gemini; set the pool's `kind`");
  if (field["capacity"]) pool.capacity = read_capacity(field["capacity"], resolver);
  if (field["batch_api"]) pool.batch_api = read_batch_api(field["batch_api"], pool);
  return pool;
}

}  // namespace otium::config
