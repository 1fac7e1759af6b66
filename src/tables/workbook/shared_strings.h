#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tables/workbook/archive.h"

namespace otium::tables {

// Gathers a cell's text from the elements inside it: its runs of rich text joined, without phonetic hints.
class CellText {
 public:
  void open(std::string_view element);
  void close(std::string_view element);
  void add_text(std::string_view text);  // keeps one byte past `max_line_bytes`

  std::string take();

 private:
  std::string text_;
  bool is_in_text_ = false;
  bool is_in_hint_ = false;
};

// The texts that a workbook's cells refer to by number. Past the first few megabytes they wait in a temporary
// file.
class SharedStrings final : XmlListener {
 public:
  Result<> load(const Archive& archive, const std::string& part);

  std::size_t size() const { return ends_.size(); }
  std::size_t bytes_of(std::size_t index) const { return ends_[index] - start_of(index); }
  Result<std::string> text_of(std::size_t index) const;

 private:
  void open(std::string_view element, Attributes attributes) override;
  void close(std::string_view element) override;
  void add_text(std::string_view text) override { current_.add_text(text); }
  std::uint32_t start_of(std::size_t index) const { return index == 0 ? 0 : ends_[index - 1]; }

  CellText current_;
  std::vector<std::uint32_t> ends_;
  std::string first_texts_;
  std::string unwritten_;
  std::optional<File> later_texts_;
};

}  // namespace otium::tables
