#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "base/yaml.h"
#include "expr/assets.h"
#include "plan/plan.h"

namespace otium::compiler {

inline constexpr std::size_t max_bundle_bytes = std::size_t{8} << 20;  // as compact JSON
inline constexpr std::size_t max_bundle_keys = 50'000;

// A bundle file, YAML or JSON; a scalar keeps its spelling. The error is `invalid_assets`, whose message
// starts with the line ("line 3: …"), or `bundle_too_large`.
Result<expr::Assets> parse_assets(std::string_view yaml_or_json,
                                  std::vector<std::string>* warnings = nullptr);
Result<expr::Assets> assets_from_yaml(const yaml::Node& bundle);
Result<expr::Assets> assets_from_json(const Json& bundle);

// Sorted by name and key, so equal content gives equal bytes.
Json assets_to_json(const expr::Assets& assets);

// The keys of all keyed entries.
std::size_t count_keys(const expr::Assets& assets);

// A sentence for each declared asset that is absent or of the other kind. `assets` is null when there is no
// bundle.
std::vector<std::string> missing_assets(const plan::Plan& plan, const expr::Assets* assets);

}  // namespace otium::compiler
