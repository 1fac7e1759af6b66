#pragma once

#include "schema/rule.h"

namespace otium::schema {

// Gives a rule the checks that its keywords ask for. The schema must be free of problems, and its
// subschemas and patterns must be in the graph.
void add_checks(Graph& graph, Rule& rule);

inline constexpr std::size_t max_divisor_digits = 18;

}  // namespace otium::schema
