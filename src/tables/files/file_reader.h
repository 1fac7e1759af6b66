#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "tables/file.h"

namespace otium::tables {

// Reads the files that items name in the properties of `input.files`. Only the client has one.
class FileReader {
 public:
  // Paths are relative to `folder`, or else to `root`, and may not lead outside both. `root` may be empty.
  static Result<FileReader> open(const std::string& folder, const std::string& root);

  // Gives {name, text, url}, as far as the property needs them and the file has them, or a sentence on why it
  // has none. It fails only when no file of its kind could be read.
  using Reading = std::expected<Json, std::string>;
  Result<Reading> read(const std::string& path, const plan::FileProperty& property);

 private:
  std::expected<std::filesystem::path, std::string> locate(const std::string& path) const;
  Result<std::string> text_of_pdf(const std::filesystem::path& path, File& file);

  std::vector<std::filesystem::path> roots_;
  std::map<std::filesystem::path, std::string> recent_pdfs_;  // many rows may name one document
  std::size_t recent_bytes_ = 0;
};

}  // namespace otium::tables
