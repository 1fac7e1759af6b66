#pragma once

#include <string>
#include <string_view>

#include "cli/command.h"

namespace otium::cli {

// `path` is the words that lead to the command: "otiumctl run get".
std::string usage_of(const Command& command, std::string_view path);
void print_help(const Command& command, std::string_view path);

}  // namespace otium::cli
