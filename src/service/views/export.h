#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "service/context.h"
#include "store/tables/files.h"

namespace otium::service {

// Each call gives some whole lines, read in one short transaction, and an empty piece is the end. It refers
// to the context. It fails with `content_purged` if retention overtakes it.
using Lines = std::function<Result<std::string>()>;

// One line for each item that has ended, in input order.
Result<Lines> export_output(const Context& context, Id account, Id run_set);

// One line for each item of the whole job, with its latest result along the continuations, and then the line
// of the latest set run. It is the same for every set of the chain.
Result<Lines> export_whole_output(const Context& context, Id account, Id run_set);

// One OpenAI batch-output line for each run in which the step has ended.
Result<Lines> export_step(const Context& context, Id account, Id run_set, std::string_view node_key);

// The content of a batch's output or error file, that is, of a file with `run_set`.
Result<Lines> export_file(const Context& context, const store::FileRecord& file);

}  // namespace otium::service
