#pragma once

#include <string>
#include <string_view>
#include <vector>

// Shows the warnings and errors that an engine in this process logs. The engine's threads only queue them, so
// that they cannot interleave with the progress display.
namespace otium::cli {

void capture_engine_warnings();

// Returns the queued warnings as sentences. Each distinct sentence is returned once in the life of the
// process.
std::vector<std::string> take_engine_warnings();

// Prints the queued warnings, except those whose cause is part of `error_message`.
void print_engine_warnings(std::string_view error_message = {});

}  // namespace otium::cli
