#pragma once

#include <memory>

#include "service/submit/batch_request.h"
#include "service/submit/set_builder.h"

namespace otium::service {

// Checks every line of a batch's input file and passes it to a builder. With a `request_key` the
// runs are staged under it, and without one they are only priced.
Result<std::unique_ptr<SetBuilder>> read_batch_file(const Context& context, Id account,
                                                    const BatchRequest& request,
                                                    const std::optional<std::string>& request_key);

}  // namespace otium::service
