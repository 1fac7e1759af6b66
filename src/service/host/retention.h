#pragma once

#include "service/context.h"

namespace otium::service {

// Deletes, in one short transaction, a little of the content whose retention period is over. True when there
// may be more. Run records and charges stay.
Result<bool> apply_retention(const Context& context);

// Removes the run sets that a crash left half written, and an old batch whose table was never accepted.
Result<> sweep_submissions(const Context& context);

// Has the sweeps remove every unfinished upload and submission now, without waiting for it to time out. Only
// for a store that nobody is using, such as a SQLite store at the start.
Result<> abandon_unfinished_submissions(const Context& context);

}  // namespace otium::service
