#pragma once

#include <string>
#include <string_view>

#include "base/ids.h"
#include "core/run.h"

// The lines of output files, each with its line feed.
namespace otium::core {

// An ended run's one line: a workflow line, or OpenAI's for an ordinary batch.
std::string output_line(const Terms& terms, const Run& run, const PublicIds& ids);
// The same for a run that could not be loaded, of which only `id` and `custom_id` are known.
std::string unreadable_run_line(const Run& run, bool is_ordinary, std::string_view cause,
                                const PublicIds& ids);

// OpenAI's batch-output line for a step that gave `response`, and for one that gave none.
std::string response_line(const Run& run, int http_status, std::string_view response, const PublicIds& ids);
std::string error_line(const Run& run, std::string_view code, std::string_view message, const PublicIds& ids);

// Progress::left_out as a list of {element, reason, detail}.
Json describe_left_out(const Journal& failures);

// Why a step did not succeed, in words.
std::string explain(const Entry& last);

}  // namespace otium::core
