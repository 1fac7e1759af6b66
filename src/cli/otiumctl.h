#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace otium::cli {

const Command& root_command();

// Runs a command line, without the program's name, and gives the exit status.
int run(std::vector<std::string> words);

}  // namespace otium::cli
