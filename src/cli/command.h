#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/money.h"
#include "base/result.h"

// Commands are plain data. Parsing, help and shell completion all follow from it.
namespace otium::cli {

// An argument ("FILE"), a flag ("--json") or an option ("--out" with the value "FILE").
struct Parameter {
  // How often it may be given: 0 or 1 times, once, any number of times, or at least once.
  enum class Count : std::uint8_t { optional, one, any, some };

  std::string_view name;
  std::string_view value;
  std::string_view help;
  Count count = Count::optional;
  char letter = 0;  // the short form

  bool is_argument() const { return !name.starts_with('-'); }
  bool is_flag() const { return !is_argument() && value.empty(); }
  bool is_required() const { return count == Count::one || count == Count::some; }
  bool repeats() const { return count == Count::any || count == Count::some; }
  bool takes_path() const;
};

constexpr Parameter argument(std::string_view name, std::string_view help,
                             Parameter::Count count = Parameter::Count::one) {
  return {.name = name, .help = help, .count = count};
}
constexpr Parameter flag(std::string_view name, std::string_view help) {
  return {.name = name, .help = help};
}
constexpr Parameter option(std::string_view name, std::string_view value, std::string_view help,
                           Parameter::Count count = Parameter::Count::optional) {
  return {name, value, help, count};
}

inline constexpr Parameter json_flag = flag("--json", "Print JSON, as the API answers");

// What was typed, by the name of its parameter.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> values;

  bool has(std::string_view name) const { return values.contains(name); }
  std::string text(std::string_view name, std::string_view fallback = {}) const;
  std::vector<std::string> all(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;  // all of them, split at commas
  Result<std::optional<std::int64_t>> positive_number(std::string_view name) const;
  Result<std::optional<Money>> dollars(std::string_view name) const;  // with or without a dollar sign
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters;
  Result<> (*run)(const Arguments&) = nullptr;  // a group without it shows its help
  std::string_view details;                     // for --help
  std::vector<Command> commands;
};

// Parameters that every command takes.
std::span<const Parameter> global_parameters();

// `wrong_call` exits with 2 and `interrupted` with 130. Any other failure exits with 1, and
// `already_reported` does so without printing a message.
Failure wrong_call(std::string message);
Failure interrupted(std::string message);
Failure already_reported();
Failure stopped_at_cost_limit(std::string message);
Failure gave_up(std::string message);
int exit_status_of(const Error& error);

}  // namespace otium::cli
