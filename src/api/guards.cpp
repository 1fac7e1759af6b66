#include "api/guards.h"

#include <limits>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::api {
namespace {

Failure bad_expectation(std::string_view rule) {
  return fail(Fault::invalid, "invalid_parameter", fmt::format("`expected` must {}.", rule), "expected");
}

Result<> check_expected_is_object(const Json& expected) {
  if (expected.is_null() || expected.is_object()) return {};
  return bad_expectation("be an object");
}

}  // namespace

std::optional<service::IdempotencyKey> idempotency_key(const Request& request) {
  const std::string_view key = request.header("idempotency-key").value_or("");
  if (key.empty()) return std::nullopt;
  return service::IdempotencyKey{
      request.account, std::string(key),
      fmt::format("{} {}", request.head.path, request.json().value_or(Json()).dump())};
}

Result<std::optional<std::int64_t>> expected_version(const Request& request) {
  if (!request.query("expected_version")) return std::optional<std::int64_t>();
  return TRY(request.number("expected_version", 0, 0, std::numeric_limits<std::int32_t>::max()));
}

Result<service::ExpectedVersions> expected_versions(const Json& body) {
  const Json& expected = body["expected"];
  TRY(check_expected_is_object(expected));
  TRY(allow_only(expected, {"workflow_version", "asset_version"}));
  for (const auto& [name, version] : expected.members()) {
    if (!version.is_null() && !version.integer()) return bad_expectation("give versions by their numbers");
  }
  return service::ExpectedVersions{expected["workflow_version"].integer(),
                                   expected["asset_version"].integer()};
}

Result<> check_expected_fields(const Json& body, const Json& resource) {
  TRY(check_expected_is_object(body["expected"]));
  for (const auto& [name, expected] : body["expected"].members()) {
    const Json* found = resource.find(name);
    if (found == nullptr) return bad_expectation(fmt::format("name fields, and `{}` is none", excerpt(name)));
    const Json* wanted = body.find(name);
    if (*found == expected || (wanted != nullptr && *found == *wanted)) continue;
    return fail(
        Fault::conflict, "changed_meanwhile",
        fmt::format("`{}` was changed to {} meanwhile, so nothing was saved.", name, excerpt(found->dump())),
        name);
  }
  return {};
}

}  // namespace otium::api
