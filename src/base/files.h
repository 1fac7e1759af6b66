#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace otium {

// For small files, such as a key or a certificate.
Result<std::string> read_whole_file(const std::string& path);

std::string extension_of(std::string_view path);  // in lower case, with its dot; empty when there is none

}  // namespace otium
