#pragma once

#include <string>
#include <string_view>

#include "tables/spool.h"

namespace otium::cli {

using tables::File;
using tables::Spool;

// Stops one byte past `max_bytes`, which lets whoever parses the text refuse it in its own words.
Result<std::string> read_file(const std::string& path, std::size_t max_bytes);
Result<> write_file(const std::string& path, std::string_view content);
Result<> replace_file(const std::string& path, std::string_view content);  // as File::replace does
Result<> remove_file(const std::string& path);                             // if it exists
Result<> create_folder(const std::string& path);                           // and those above it
bool is_file(const std::string& path);
bool is_folder(const std::string& path);

// Whether File::create would succeed, found without touching the file.
Result<> check_writable(const std::string& path);

}  // namespace otium::cli
