#include "cli/file.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace otium::cli {

using tables::file_failure;

Result<std::string> read_file(const std::string& path, std::size_t max_bytes) {
  return TRY(File::open(path)).read_rest(max_bytes);
}

Result<> write_file(const std::string& path, std::string_view content) {
  File file = TRY(File::create(path));
  TRY(file.write(content));
  return file.flush();
}

Result<> replace_file(const std::string& path, std::string_view content) {
  return File::replace(path, [&](const tables::ByteSink& sink) { return sink(content); });
}

Result<> remove_file(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) return file_failure("remove", path);
  return {};
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Result<> create_folder(const std::string& path) {
  std::error_code problem;
  std::filesystem::create_directories(path, problem);
  if (problem) return file_failure("create", path, problem.value());
  return {};
}

Result<> check_writable(const std::string& path) {
  if (path == "-") return {};
  if (is_folder(path)) return file_failure("write", path, EISDIR);
  if (access(path.c_str(), W_OK) == 0) return {};
  const bool is_new = errno == ENOENT && !path.empty();
  if (is_new && access((std::filesystem::path(path).parent_path() / ".").c_str(), W_OK) == 0) return {};
  return file_failure("write", path);
}

}  // namespace otium::cli
