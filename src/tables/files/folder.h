#pragma once

#include <string>

#include "plan/plan.h"
#include "tables/item_file.h"

namespace otium::tables {

// An item for each file under the folder, in the order of their paths, which are their ids. It leaves out
// `except`, and what is hidden.
Result<ItemFile> open_folder(const std::string& folder, const plan::Plan& plan, const std::string& except);

}  // namespace otium::tables
