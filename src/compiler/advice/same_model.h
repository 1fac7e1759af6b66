#pragma once

#include <string_view>

#include "compiler/mapping.h"
#include "compiler/reporter.h"
#include "plan/catalog.h"

namespace otium::compiler {

// Warns if the product of `target`, which is a step's `fallback` or `draft` as `key` says, resolves to the
// same model and request edits as `step_product`. `catalog` may be null.
void warn_about_same_model(Reporter& reporter, const plan::Catalog* catalog, std::string_view step_product,
                           std::string_view key, const Mapping& target);

}  // namespace otium::compiler
