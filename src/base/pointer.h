#pragma once

#include <string>
#include <string_view>
#include <vector>

// JSON pointers (RFC 6901), such as "/items/2/name".
namespace otium {

std::string pointer_below(std::string_view parent, std::string_view token);
std::vector<std::string> split_pointer(std::string_view pointer);

}  // namespace otium
