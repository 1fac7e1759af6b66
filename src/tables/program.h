#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "tables/file.h"

namespace otium::tables {

// The code of the error that means that the program is not installed.
inline constexpr std::string_view program_missing = "program_missing";

// Runs a program that converts one file into another, without a shell. `input` is its standard input, from
// the start. Gives its standard output, or fails with the last line of its standard error.
Result<File> convert_with(std::vector<std::string> command, File& input,
                          std::optional<Duration> time_limit = {});

}  // namespace otium::tables
