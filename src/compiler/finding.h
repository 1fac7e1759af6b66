#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace otium::compiler {

enum class Severity : std::uint8_t { error, warn };

// One mistake in a workflow, test, asset or configuration file.
struct Finding {
  Severity severity = Severity::error;
  std::string code;
  std::string message;
  std::string node;
  std::string path;
  int line = 1;
  int column = 1;  // in characters

  Json to_json() const;
};
using Findings = std::vector<Finding>;

bool has_errors(const Findings& findings);

// For a terminal: "FILE:LINE:COLUMN: error[code]: message", then the source line with a caret.
std::string format_finding(const Finding& finding, std::string_view file_name, std::string_view source);

}  // namespace otium::compiler
