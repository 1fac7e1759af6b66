#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/json.h"
#include "base/result.h"
#include "http/server.h"
#include "service/context.h"
#include "service/paging.h"

namespace otium::api {

// What a handler is given, once the request has a route and its API key has been checked.
struct Request {
  const service::Context& context;
  http::RequestHead head;
  http::Headers path_parameters;
  std::string body;
  Id account = 0;  // 0 on a route that is open to anyone
  bool admin = false;

  const PublicIds& ids() const { return context.vault.ids(); }

  // The segment of the path at {name} in the route's pattern.
  std::string_view path(std::string_view name) const;
  // The stored id that the public id at {name} encodes. Fails with a 404 unless it is an id of that kind.
  Result<Id> id(IdKind kind, std::string_view name = "id") const;
  // The number at {version}; nullopt for "latest".
  Result<std::optional<std::int64_t>> version() const;
  Result<std::int64_t> exact_version() const;

  std::optional<std::string_view> header(std::string_view lower_case_name) const;
  std::optional<std::string_view> query(std::string_view name) const;  // an empty value counts as absent
  Result<bool> flag(std::string_view name) const;                      // false when absent
  Result<std::int64_t> number(std::string_view name, std::int64_t fallback, std::int64_t least,
                              std::int64_t most) const;
  // From `limit` and `after`, an id of the given kind.
  Result<service::Page> page(IdKind kind, std::int64_t default_limit = 20,
                             std::int64_t max_limit = 1000) const;

  // The body as a JSON object, whatever its content type says. No body is an empty object.
  Result<Json> json() const;
};

// Members of a request's JSON. Null counts as absent, and a wrong type is a 400 that names the member.
Result<std::string> required_text(const Json& object, std::string_view name);
Result<std::optional<std::string>> optional_text(const Json& object, std::string_view name);
Result<std::optional<bool>> optional_flag(const Json& object, std::string_view name);
Result<std::optional<Money>> optional_dollars(const Json& object, std::string_view name);  // never negative

// Refuses any other member, so that a misspelt one is not silently ignored.
Result<> allow_only(const Json& object, const std::vector<std::string>& names);

}  // namespace otium::api
