#include "backend/urls.h"

#include <algorithm>

namespace otium::backend {
namespace {

constexpr std::string_view version = "/v1";

}  // namespace

UrlParts split_url(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  const std::size_t host_start = scheme_end == std::string_view::npos ? 0 : scheme_end + 3;
  const std::size_t path_end = std::min(url.find('?', host_start), url.size());
  const std::size_t path_start = std::min(url.find('/', host_start), path_end);
  const std::string_view authority = url.substr(host_start, path_start - host_start);
  return {.origin = url.substr(0, path_start),
          .host = authority.substr(authority.rfind('@') + 1),
          .path = url.substr(path_start, path_end - path_start),
          .query = url.substr(std::min(path_end + 1, url.size()))};
}

std::string url_at(const UrlParts& base, std::string_view path) {
  std::string url = std::string(base.origin).append(path);
  if (base.query.empty()) return url;
  return url.append(!path.contains('?') ? "?" : "&").append(base.query);
}

std::string api_url(std::string_view base, std::string_view path) {
  const UrlParts parts = split_url(base);
  return url_at(parts, std::string(parts.path.empty() ? version : parts.path).append(without_version(path)));
}

std::string root_url(std::string_view base, std::string_view path) {
  UrlParts parts = split_url(base);
  if (parts.path.ends_with(version)) parts.path.remove_suffix(version.size());
  return url_at(parts, std::string(parts.path).append(path));
}

std::string_view without_version(std::string_view path) { return path.substr(version.size()); }

}  // namespace otium::backend
