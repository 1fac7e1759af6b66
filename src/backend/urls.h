#pragma once

#include <string>
#include <string_view>

// A server's base URL, which has no trailing slash and may have a query.
namespace otium::backend {

struct UrlParts {
  std::string_view origin;  // "https://user:password@host:port"
  std::string_view host;    // "host:port"
  std::string_view path;    // empty, or with its first slash
  std::string_view query;   // without its question mark
};

UrlParts split_url(std::string_view url);

// The base's origin, then `path`, then both their queries.
std::string url_at(const UrlParts& base, std::string_view path);

// `path` starts with /v1. A base with a path of its own replaces that; a bare "http://host:port" keeps it.
std::string api_url(std::string_view base, std::string_view path);

// For a path that stands beside /v1, and not under it.
std::string root_url(std::string_view base, std::string_view path);

// `path` without its leading /v1.
std::string_view without_version(std::string_view path);

}  // namespace otium::backend
