#include "base/files.h"

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include <fmt/core.h>

#include "base/text.h"

namespace otium {

Result<std::string> read_whole_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // a folder opens, and fails only when it is read
  if (!file) {
    return fail(Fault::invalid, "unreadable_file",
                fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  }
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

std::string extension_of(std::string_view path) {
  const std::size_t mark = path.find_last_of("./");
  return mark != std::string_view::npos && path[mark] == '.' ? to_lower(path.substr(mark)) : "";
}

}  // namespace otium
