#pragma once

#include <cstdint>
#include <string>

#include "base/yaml.h"
#include "compiler/passes.h"

namespace otium::compiler {

// Both are stored, so what goes into them must not change from one release to the next.
std::string document_digest(const yaml::Node& root);
std::uint64_t request_digest(const PartialStep& step);

}  // namespace otium::compiler
