#include "cli/command.h"

#include <array>
#include <sstream>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::cli {

bool Parameter::takes_path() const {
  const std::string_view what = is_argument() ? name : value;
  return what == "FILE" || what == "DIR" || what == "PATH" || what == "WORKFLOW" || what == "ITEMS";
}

std::string Arguments::text(std::string_view name, std::string_view fallback) const {
  const auto found = values.find(name);
  return found == values.end() ? std::string(fallback) : found->second.back();
}

std::vector<std::string> Arguments::all(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? std::vector<std::string>() : found->second;
}

std::vector<std::string> Arguments::list(std::string_view name) const {
  std::vector<std::string> words;
  for (const std::string& value : all(name)) {
    std::istringstream parts(value);
    for (std::string word; std::getline(parts, word, ',');) words.emplace_back(trim(word));
  }
  return words;
}

Result<std::optional<std::int64_t>> Arguments::positive_number(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(text(name));
  if (number.value_or(0) > 0) return number;
  return wrong_call(fmt::format("{} must be a whole number above zero, not \"{}\"", name, text(name)));
}

Result<std::optional<Money>> Arguments::dollars(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string typed = text(name);
  if (const auto amount = Money::parse(typed.substr(typed.starts_with('$') ? 1 : 0))) return amount;
  return wrong_call(fmt::format("{} must be a number of dollars, such as 12.50, not \"{}\"", name, typed));
}

std::span<const Parameter> global_parameters() {
  static constexpr std::array parameters{
      option("--hostname", "URL", "The server (default: OTIUM_API_URL, the saved sign-in, 127.0.0.1:8420)"),
      option("--key", "KEY", "The API key (default: OTIUM_TOKEN, OTIUM_API_KEY, the saved sign-in)"),
      Parameter{.name = "--help", .help = "Show help", .letter = 'h'}};
  return parameters;
}

Failure wrong_call(std::string message) { return fail(Fault::invalid, "wrong_call", std::move(message)); }
Failure interrupted(std::string message) {
  return fail(Fault::unavailable, "interrupted", std::move(message));
}
Failure already_reported() { return fail(Fault::invalid, "already_reported", ""); }

Failure stopped_at_cost_limit(std::string message) {
  return fail(Fault::invalid, "cost_limit", std::move(message));
}

Failure gave_up(std::string message) { return fail(Fault::invalid, "gave_up", std::move(message)); }

int exit_status_of(const Error& error) {
  if (error.code == "wrong_call") return 2;
  if (error.code == "cost_limit") return 3;
  if (error.code == "gave_up") return 4;
  if (error.code == "interrupted") return 130;  // as a shell reports SIGINT
  return 1;
}

}  // namespace otium::cli
