#pragma once

#include "cli/results.h"
#include "cli/server.h"

// How `batch submit` goes on with a job that a limit stopped. It keeps no state of its own: a batch that is
// submitted with a limit carries a digest of its job in its metadata.
namespace otium::cli {

inline constexpr std::string_view job_digest_key = "otium_job";

struct StoppedJob {
  Json batch;
  Json run_set;  // the last of its chain of continuations; cancelled, or still running
};

// Among the account's newest batches, the last one of this job, unless it has run to its end.
Result<std::optional<StoppedJob>> find_stopped_job(Server& server, std::string_view digest);

// The lines of the first `items` items of the whole job, and so without the line of its set run.
OutputSource whole_output(Server& server, std::string_view run_set_id, std::int64_t items);

}  // namespace otium::cli
