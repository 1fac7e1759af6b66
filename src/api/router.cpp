#include "api/router.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace otium::api {
namespace {

// Takes "/segment" from the front of `path`.
std::string_view take_segment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(1 + segment.size());
  return segment;
}

std::optional<http::Headers> match_pattern(std::string_view pattern, std::string_view path) {
  http::Headers parameters;
  while (pattern.starts_with('/') && path.starts_with('/')) {
    const std::string_view wanted = take_segment(pattern);
    const std::string_view given = take_segment(path);
    if (wanted.starts_with('{') && !given.empty()) {
      parameters.emplace_back(wanted.substr(1, wanted.size() - 2), given);
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  if (!pattern.empty() || !(path.empty() || path == "/")) return std::nullopt;
  return parameters;
}

}  // namespace

void Router::add(std::string method, std::string pattern, Handler handler, RouteOptions options) {
  routes_.push_back({std::move(method), std::move(pattern), options, std::move(handler), {}});
}

void Router::add_upload(std::string pattern, UploadHandler handler, RouteOptions options) {
  routes_.push_back({"POST", std::move(pattern), options, {}, std::move(handler)});
}

void Router::set_fallback(Handler handler) {
  fallback_ = {"GET", "/", {.access = Access::anyone}, std::move(handler), {}};
}

Router::Match Router::find(std::string_view method, std::string_view path) const {
  if (method == "HEAD") method = "GET";
  Match best;
  for (const Route& route : routes_) {
    std::optional<http::Headers> parameters = match_pattern(route.pattern, path);
    if (!parameters) continue;
    if (route.method != method) {
      if (best.allowed_methods.contains(route.method)) continue;
      best.allowed_methods += (best.allowed_methods.empty() ? "" : ", ") + route.method;
    } else if (best.route == nullptr || parameters->size() < best.parameters.size()) {
      best.route = &route;
      best.parameters = *std::move(parameters);
    }
  }
  const bool in_api = path == "/v1" || path.starts_with("/v1/");
  if (best.route == nullptr && method == "GET" && !in_api && fallback_.handler) best.route = &fallback_;
  return best;
}

}  // namespace otium::api
