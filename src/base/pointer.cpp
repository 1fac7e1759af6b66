#include "base/pointer.h"

namespace otium {

std::string pointer_below(std::string_view parent, std::string_view token) {
  std::string pointer = std::string(parent) + '/';
  for (const char byte : token) {
    if (byte == '~' || byte == '/') {
      pointer += byte == '~' ? "~0" : "~1";
    } else {
      pointer += byte;
    }
  }
  return pointer;
}

std::vector<std::string> split_pointer(std::string_view pointer) {
  std::vector<std::string> tokens;
  while (!pointer.empty()) {
    const bool is_escape = pointer.starts_with("~0") || pointer.starts_with("~1");
    if (pointer[0] == '/' || tokens.empty()) tokens.emplace_back();
    if (is_escape) {
      tokens.back() += pointer[1] == '0' ? '~' : '/';
    } else if (pointer[0] != '/') {
      tokens.back() += pointer[0];
    }
    pointer.remove_prefix(is_escape ? 2 : 1);
  }
  return tokens;
}

}  // namespace otium
