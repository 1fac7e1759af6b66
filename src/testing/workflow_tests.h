#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "plan/catalog.h"
#include "testing/report.h"

namespace otium::testing {

// Runs the cases of a test file whose names contain `filter` on the real engine, with scripted answers and
// in virtual time, and stores nothing.
//
// A mistake in either file is Fault::unprocessable, with the code `invalid_workflow` or `invalid_tests` and
// the findings in `details.diagnostics`.
Result<std::vector<CaseReport>> run_workflow_tests(std::string_view document, std::string_view tests,
                                                   std::string_view filter, const plan::Catalog& catalog);

// The file that a test file's `workflow:` names, relative to the test file; empty when it names none. Fails
// with `invalid_tests` when the file is not YAML.
Result<std::string> tested_workflow(std::string_view tests);

}  // namespace otium::testing
