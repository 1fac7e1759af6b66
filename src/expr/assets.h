#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>

namespace otium::expr {

using KeyedAsset = std::map<std::string, std::string, std::less<>>;
using Asset = std::variant<std::string, KeyedAsset>;

// One version of an asset bundle, by asset name.
using Assets = std::map<std::string, Asset, std::less<>>;

}  // namespace otium::expr
