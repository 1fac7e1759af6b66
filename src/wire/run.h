#pragma once

#include "base/ids.h"
#include "base/json.h"
#include "service/views/run_view.h"

namespace otium::wire {

Json describe_run(const service::RunView& run, const PublicIds& ids);

}  // namespace otium::wire
