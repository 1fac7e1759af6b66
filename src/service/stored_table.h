#pragma once

#include "base/json.h"
#include "tables/item_file.h"

// What a run set keeps about the table that it came from: enough to write the table out again.
namespace otium::service {

Json describe_table(const tables::FileInfo& file);
tables::FileInfo file_info_of(const Json& table);

}  // namespace otium::service
