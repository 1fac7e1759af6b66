#pragma once

#include <optional>
#include <string_view>

#include "schema/rule.h"

namespace otium::schema {

struct Loop {
  const Rule* rule = nullptr;
  std::string_view message;
};

// Finds rules that apply to one and the same value without end, or in a chain that would exhaust the stack.
std::optional<Loop> find_loop(const Graph& graph);

}  // namespace otium::schema
