#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

namespace otium::tables {

// The `error` of an output line's row: why it did not succeed, and what its steps went on without. In the row
// of one `element` of the steps `listed`, those steps tell only of that element.
std::string explain_row(const Json& line, const std::vector<std::string_view>& listed = {},
                        std::optional<std::size_t> element = {});

// The same for one step of the line. Empty when it left nothing out and did not fail.
std::string explain_step(std::string_view key, const Json& node, std::optional<std::size_t> element = {});

// Whether any of the steps `listed` left that element out.
bool is_left_out(const Json& line, const std::vector<std::string_view>& listed, std::size_t element);

}  // namespace otium::tables
