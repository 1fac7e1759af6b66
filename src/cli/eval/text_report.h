#pragma once

#include "eval/report.h"

namespace otium::cli {

// For people, on standard output.
void print_report(const eval::Report& report);

}  // namespace otium::cli
