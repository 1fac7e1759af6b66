#pragma once

#include "base/ids.h"
#include "base/json.h"
#include "service/views/result_rows.h"

namespace otium::wire {

Json describe_rows(const service::RowStretch& stretch, const PublicIds& ids);

}  // namespace otium::wire
