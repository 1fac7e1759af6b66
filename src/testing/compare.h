#pragma once

#include <string>
#include <vector>

#include "testing/case_runner.h"

namespace otium::testing {

// How the runs differ from what the case expects, in words. Empty when it passes.
std::vector<std::string> compare(const Case& test, const std::vector<ObservedRun>& runs);

}  // namespace otium::testing
