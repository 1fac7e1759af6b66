#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "config/field.h"

// The readers of the configuration file's larger sections.
namespace otium::config {

// Resolves the values that refer to something outside the file: relative paths and environment variables.
struct Resolver {
  std::string folder;  // of the file, with its trailing slash; empty for the working directory
  bool with_secrets = true;

  std::string resolve(std::string path) const;
  std::string read_path(const Field& field) const;    // empty when absent
  std::string read_secret(const Field& field) const;  // of the variable that it names
};

std::string environment_value(const std::string& name);  // trimmed; empty when it is not set

// Without a trailing slash or a pasted endpoint, and with any query; nullopt unless it is http or https with
// a host.
std::optional<std::string> base_url(std::string_view url);

const backend::Dialect* find_dialect_by_name(std::string_view kind);  // null if there is none

Pool read_pool(const Field& field, const Resolver& resolver);
// Adds the pools of the providers that the products' models select.
plan::Catalog read_catalog(const Field& root, std::vector<Pool>& pools);

}  // namespace otium::config
