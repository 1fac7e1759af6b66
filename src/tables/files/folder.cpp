#include "tables/files/folder.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>

#include <fmt/core.h>

#include "base/text.h"
#include "tables/conversion.h"

namespace otium::tables {
namespace {

// With what Office and Windows leave beside documents.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") || name == "Thumbs.db" || name == "desktop.ini" ||
         name == "__MACOSX";
}

// A folder that cannot be listed, or a link to one, is named like a file, so that it fails alone.
Result<std::vector<std::string>> list_paths(const std::filesystem::path& folder, const std::string& except) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  std::error_code problem;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, problem), end; !problem && entry != end;
       entry.increment(problem)) {
    const bool is_left_out =
        is_hidden(entry->path().filename()) || fs::equivalent(entry->path(), except, ignored);
    const bool is_entered = !is_left_out && fs::is_directory(entry->symlink_status(ignored)) &&
                            access(entry->path().c_str(), R_OK | X_OK) == 0;
    if (!is_entered) entry.disable_recursion_pending();
    if (!is_left_out && !is_entered) paths.push_back(entry->path().lexically_relative(folder));
    if (std::ssize(paths) > max_items) break;
  }
  if (problem) return file_failure("read", folder.native(), problem.value());
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

Result<ItemFile> open_folder(const std::string& folder, const plan::Plan& plan, const std::string& except) {
  if (plan.files.empty()) {
    return fail(
        Fault::invalid, "invalid_table",
        fmt::format("{} is a folder; to make each file an item, add `input: {{ files: [file] }}` to the "
                    "workflow, and read ${{input.file.text}}",
                    folder));
  }
  std::vector<std::string> paths = TRY(list_paths(folder, except));
  auto items = [paths = std::move(paths), property = plan.files.front().name,
                given = std::size_t{0}]() mutable -> Result<std::optional<Item>> {
    if (given == paths.size()) return std::nullopt;
    const std::string& path = paths[given++];
    Item item{.custom_id = excerpt(path, PATH_MAX), .line = static_cast<std::int64_t>(given)};
    item.input.set(property, item.custom_id);
    if (find_invalid_utf8(path)) {
      item.custom_id += fmt::format(" (file {})", given);
      item.problem = fmt::format("the name of {} is not UTF-8; rename it", item.custom_id);
    }
    return item;
  };
  return ItemFile{{.name = folder, .unit = "file"}, std::move(items)};
}

}  // namespace otium::tables
