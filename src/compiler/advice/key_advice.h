#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/yaml.h"
#include "compiler/keys.h"

// What someone probably wanted who wrote a key that is not among the `known` keys of a mapping.
namespace otium::compiler {

// The key that `word` misspells, or that other tools call so.
std::optional<std::string_view> meant_key(std::string_view word, keys::List known);

// Where the entry belongs, if that is at another level of the document.
std::optional<std::string_view> advice_on_level(const yaml::Entry& entry, keys::List known);

}  // namespace otium::compiler
