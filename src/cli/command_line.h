#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace otium::cli {

struct Invocation {
  const Command* command = nullptr;
  std::string path;                // "otiumctl workflow apply"
  std::vector<std::string> words;  // the rest of the command line
};

// Finds the deepest subcommand that the leading words name.
Invocation find_command(const Command& root, std::vector<std::string> words);

// With --help among them, nothing else is checked.
Result<Arguments> parse_arguments(const Invocation& invocation);

}  // namespace otium::cli
