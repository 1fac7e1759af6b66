#include "api/request.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "service/refusals.h"

namespace otium::api {
namespace {

Failure bad_parameter(std::string_view name, std::string_view expected) {
  return fail(Fault::invalid, "invalid_parameter", fmt::format("`{}` must be {}.", name, expected),
              std::string(name));
}

}  // namespace

std::string_view Request::path(std::string_view name) const {
  const auto found = std::ranges::find(path_parameters, name, &http::Headers::value_type::first);
  ensure(found != path_parameters.end(), "a handler reads only the parameters of its pattern");
  return found->second;
}

Result<Id> Request::id(IdKind kind, std::string_view name) const {
  if (const std::optional<Id> id = ids().decode(kind, path(name))) return *id;
  return service::no_such(kind);
}

Result<std::optional<std::int64_t>> Request::version() const {
  if (path("version") == "latest") return std::optional<std::int64_t>();
  return TRY(exact_version());
}

Result<std::int64_t> Request::exact_version() const {
  if (const std::optional<std::int64_t> number = parse_integer(path("version"))) return *number;
  return bad_parameter("version", "a version's number");
}

std::optional<std::string_view> Request::header(std::string_view lower_case_name) const {
  return head.header(lower_case_name);
}

std::optional<std::string_view> Request::query(std::string_view name) const {
  const std::optional<std::string_view> value = head.parameter(name);
  return value == "" ? std::nullopt : value;
}

Result<bool> Request::flag(std::string_view name) const {
  // A bare `?dry_run` asks for it.
  const std::string value = to_lower(head.parameter(name).value_or("false"));
  if (value == "true" || value == "1" || value.empty()) return true;
  if (value == "false" || value == "0") return false;
  return bad_parameter(name, "true or false");
}

Result<std::int64_t> Request::number(std::string_view name, std::int64_t fallback, std::int64_t least,
                                     std::int64_t most) const {
  const std::optional<std::string_view> text = query(name);
  if (!text) return fallback;
  const std::optional<std::int64_t> value = parse_integer(*text);
  if (value && *value >= least && *value <= most) return *value;
  return bad_parameter(name, fmt::format("a whole number from {} to {}", least, most));
}

Result<service::Page> Request::page(IdKind kind, std::int64_t default_limit, std::int64_t max_limit) const {
  service::Page page;
  page.limit = TRY(number("limit", default_limit, 1, max_limit));
  if (const std::optional<std::string_view> after = query("after")) {
    page.after = ids().decode(kind, *after);
    if (!page.after) return bad_parameter("after", "the id of an entry of this list");
  }
  return page;
}

Result<Json> Request::json() const {
  std::string_view text = body;
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  if (trim(text).empty()) return Json::object();
  auto parsed = parse_json(text);
  if (!parsed && parsed.error().kind == JsonError::Kind::too_many_values) {
    return fail(Fault::too_large, "request_too_large",
                fmt::format("A body can have at most {} JSON values and keys.", max_json_values));
  }
  if (!parsed) {
    return fail(
        Fault::invalid, "invalid_json",
        fmt::format("The body is not JSON: {} at byte {}.", parsed.error().message, parsed.error().offset));
  }
  if (!parsed->is_object()) return fail(Fault::invalid, "invalid_json", "The body must be a JSON object.");
  return *std::move(parsed);
}

Result<std::string> required_text(const Json& object, std::string_view name) {
  if (std::optional<std::string> text = TRY(optional_text(object, name))) return *std::move(text);
  return fail(Fault::invalid, "missing_parameter", fmt::format("`{}` is required.", name), std::string(name));
}

Result<std::optional<std::string>> optional_text(const Json& object, std::string_view name) {
  const Json& value = object[name];
  if (value.is_null()) return std::optional<std::string>();
  if (!value.is_string()) return bad_parameter(name, "a string");
  return std::string(value.text());
}

Result<std::optional<bool>> optional_flag(const Json& object, std::string_view name) {
  const Json& value = object[name];
  if (value.is_null()) return std::optional<bool>();
  if (!value.is_bool()) return bad_parameter(name, "true or false");
  return std::optional(value.is_true());
}

Result<std::optional<Money>> optional_dollars(const Json& object, std::string_view name) {
  const Json& value = object[name];
  if (value.is_null()) return std::nullopt;
  const std::optional<Money> amount = Money::parse(value.is_string() ? value.text() : value.digits());
  if (amount >= Money{}) return amount;
  return fail(
      Fault::invalid, "invalid_parameter",
      fmt::format("`{}` must be an amount of dollars, not below 0 and with at most nine decimals.", name),
      std::string(name));
}

Result<> allow_only(const Json& object, const std::vector<std::string>& names) {
  for (const auto& [name, value] : object.members()) {
    if (std::ranges::contains(names, name)) continue;
    const std::string shown = excerpt(name);
    const std::optional<std::string> meant = near_miss(shown, names);
    return fail(Fault::invalid, "unknown_parameter",
                fmt::format("`{}` is not a parameter of this request.{}", shown,
                            meant ? fmt::format(" Did you mean `{}`?", *meant) : ""),
                shown);
  }
  return {};
}

}  // namespace otium::api
