#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace otium::plan {

// The fields that an operator sets in, or drops from, every request for a model. They are top-level fields of
// a body in OpenAI's form. A token limit is one field under any of its names.
struct RequestEdits {
  Json::Object set;               // sorted by name
  std::vector<std::string> drop;  // sorted

  bool empty() const { return set.empty() && drop.empty(); }
  bool drops(std::string_view field) const;
  Json applied_to(Json body) const;
};

}  // namespace otium::plan
