#include "tables/workbook/shared_strings.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include <re2/re2.h>

#include "base/json.h"
#include "tables/line_splitter.h"

namespace otium::tables {
namespace {

constexpr std::size_t text_bytes_in_memory = std::size_t{16} << 20;
constexpr std::size_t most_shared_strings = std::size_t{1} << 24;

// XML cannot hold control characters, so a workbook writes a carriage return as _x000D_.
std::string without_escapes(std::string text) {
  static const RE2 escape("_x([0-9A-Fa-f]{4})_");
  if (!text.contains("_x")) return text;
  std::string plain;
  re2::StringPiece rest(text);
  for (re2::StringPiece code; RE2::PartialMatch(rest, escape, &code);) {
    const std::size_t before = static_cast<std::size_t>(code.data() - rest.data()) - 2;
    const auto character = parse_json("\"\\u" + std::string(code) + '"');
    plain.append(rest.data(), before + (character ? 0 : 7));
    if (character) plain += character->text();
    rest.remove_prefix(before + 7);
  }
  return plain.append(rest.data(), rest.size());
}

}  // namespace

void CellText::open(std::string_view element) {
  is_in_hint_ |= element == "rPh";
  is_in_text_ = !is_in_hint_ && (element == "t" || element == "v");
}

void CellText::close(std::string_view element) {
  is_in_hint_ &= element != "rPh";
  is_in_text_ = false;
}

void CellText::add_text(std::string_view text) {
  if (is_in_text_) text_ += text.substr(0, max_line_bytes + 1 - text_.size());
}

std::string CellText::take() { return without_escapes(std::exchange(text_, {})); }

void SharedStrings::open(std::string_view element, Attributes /*attributes*/) { current_.open(element); }

void SharedStrings::close(std::string_view element) {
  current_.close(element);
  if (element != "si") return;
  const std::string text = current_.take();
  const std::uint32_t start = start_of(ends_.size());
  (start < text_bytes_in_memory ? first_texts_ : unwritten_) += text;
  ends_.push_back(start + static_cast<std::uint32_t>(text.size()));
}

Result<> SharedStrings::load(const Archive& archive, const std::string& part) {
  XmlReader reader(archive, part, *this);
  while (TRY(reader.read_piece())) {
    if (ends_.size() > most_shared_strings)
      return archive.refuse("has more than 16,777,216 different texts; save its sheet as \"CSV UTF-8\"");
    if (unwritten_.empty()) continue;
    if (!later_texts_) later_texts_ = TRY(File::temporary());
    TRY(later_texts_->write(std::exchange(unwritten_, {})));
  }
  return later_texts_ ? later_texts_->flush() : Result<>();
}

Result<std::string> SharedStrings::text_of(std::size_t index) const {
  const std::size_t start = start_of(index);
  if (start < first_texts_.size() || bytes_of(index) == 0)
    return first_texts_.substr(std::min(start, first_texts_.size()), bytes_of(index));
  std::string text(bytes_of(index), '\0');
  const File& file = later_texts_.value();
  if (pread(file.descriptor(), text.data(), text.size(), static_cast<off_t>(start - first_texts_.size())) !=
      std::ssize(text))
    return file_failure("read", file.name());
  return text;
}

}  // namespace otium::tables
