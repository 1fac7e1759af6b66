#include "config/config.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "config/sections.h"
#include "http/egress.h"

namespace otium::config {
namespace {

std::optional<std::string> read_listen(const Field& field) {
  auto address = field.text();
  if (!address) return std::nullopt;
  const std::size_t colon = address->rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_integer(address->substr(colon + 1));
  if (port < 0 || port > 65535 || colon == 0 || address->contains('/')) {
    field.expect("HOST:PORT, such as 127.0.0.1:8420");
  }
  return address;
}

std::string read_database(const Field& root, const Resolver& resolver) {
  if (root["database"] && root["database_env"]) {
    root["database_env"].report_key("bad_value", "give `database` or `database_env`, not both");
  }
  const Field source = root["database"] ? root["database"] : root["database_env"];
  std::string url = root["database"] ? source.text().value_or("") : resolver.read_secret(source);
  if (!url.empty() && !url.starts_with("postgresql://") && !url.starts_with("postgres://")) {
    source.report("bad_value", "the database's URL must start with postgresql://; for SQLite, leave it out");
  }
  return url;
}

std::vector<std::string> read_egress(const Field& field) {
  field.allow({"allow"});
  std::vector<std::string> ranges;
  for (const Field& range : field["allow"].one_or_many()) {
    ranges.push_back(range.node()->text);
    if (!http::AddressRange::parse(ranges.back()))
      range.expect("an IP address or a range, such as 10.0.0.0/8");
  }
  return ranges;
}

Config read_config(const Field& root, const Resolver& resolver) {
  root.allow({"listen", "data_dir", "database", "database_env", "retention", "windows", "egress", "tls",
              "pools", "products", "tool_call_price"});
  Config config;
  config.listen = read_listen(root["listen"]).value_or(config.listen);
  if (root["data_dir"]) config.data_dir = resolver.read_path(root["data_dir"]);
  config.database = read_database(root, resolver);
  config.retention = root["retention"].duration(1ms).value_or(config.retention);
  config.egress_allow = read_egress(root["egress"]);
  if (const Field tls = root["tls"]) {
    tls.allow({"certificate_file", "key_file"});
    config.tls = Tls{resolver.read_path(tls.require("certificate_file", "server.crt")),
                     resolver.read_path(tls.require("key_file", "server.key"))};
  }
  std::vector<Pool> pools;
  for (const Field& entry : root["pools"].entries()) pools.push_back(read_pool(entry, resolver));
  if (!pools.empty()) config.pools = std::move(pools);
  config.catalog = read_catalog(root, config.pools);
  config.catalog.tool_call_price = root["tool_call_price"].dollars().value_or(config.catalog.tool_call_price);
  std::erase_if(config.pools,
                [&](const Pool& pool) { return pool.urls.empty() && !config.catalog.uses_pool(pool.name); });
  return config;
}

// The report ends up in a log, so it leaves out a line that may hold a password or a pasted key.
std::string format_discreetly(const compiler::Finding& finding, std::string_view path,
                              std::string_view source) {
  const std::string bare = format_finding(finding, path, "");
  const std::string full = format_finding(finding, path, source);
  const std::string line = to_lower(full.substr(bare.size()));
  const auto shows = [&](const char* sign) { return line.contains(sign); };
  return std::ranges::any_of(std::initializer_list{"@", "password", "api_key", "api-key"}, shows) ? bare
                                                                                                  : full;
}

}  // namespace

std::string environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return std::string(trim(value ? value : ""));
}

std::string Resolver::resolve(std::string path) const {
  return path.starts_with('/') ? path : path.insert(0, folder);
}

std::string Resolver::read_path(const Field& field) const {
  const auto path = field.text();
  if (path && (path->empty() || path->starts_with('~'))) field.expect("a path; ~ is not expanded");
  return path ? resolve(*path) : "";
}

std::string Resolver::read_secret(const Field& field) const {
  const auto name = field.text();
  if (!name) return "";
  if (name->empty() || name->find_first_of("$-:/= ") != std::string::npos) {
    field.expect("the name of an environment variable, such as GPU_KEY, and not its value");
    return "";
  }
  if (!with_secrets) return "";
  std::string secret = environment_value(*name);
  if (secret.empty())
    field.report("missing_secret", fmt::format("the environment variable {} is not set", *name));
  return secret;
}

const Pool* Config::find_pool(std::string_view name) const {
  const auto found = std::ranges::find(pools, name, &Pool::name);
  return found == pools.end() ? nullptr : &*found;
}

const Pool& get_default_pool(const std::vector<Pool>& pools) {
  const auto named = std::ranges::find(pools, "default", &Pool::name);
  return named == pools.end() ? pools.front() : *named;
}

const Pool& add_pool(std::vector<Pool>& pools, Pool pool) {
  while (std::ranges::contains(pools, pool.name, &Pool::name)) pool.name += "-api";
  return pools.emplace_back(std::move(pool));
}

Result<Config> load(const std::string& path, bool with_secrets) {
  return parse(TRY(read_whole_file(path)), path, with_secrets);
}

Result<Config> parse(std::string_view source, const std::string& path, bool with_secrets) {
  compiler::Findings findings;
  const yaml::Document document = yaml::parse(source);
  Config config =
      read_config(Field::root(document, findings), {path.substr(0, path.rfind('/') + 1), with_secrets});
  if (findings.empty()) return config;

  sort_by_position(findings);
  std::string report;
  for (const compiler::Finding& finding : findings) report += format_discreetly(finding, path, source);
  return fail(Fault::invalid, "invalid_config", std::string(trim(report)));
}

}  // namespace otium::config
