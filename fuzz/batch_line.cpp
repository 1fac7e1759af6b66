#include "service/submit/batch_line.h"

#include <string>
#include <vector>

#include "fuzz.h"
#include "tables/line_splitter.h"

namespace otium::fuzz {
namespace {

using NumberedLines = std::vector<std::pair<std::int64_t, std::string>>;

NumberedLines split_in_pieces(std::string_view file, std::size_t piece_bytes) {
  tables::LineSplitter splitter(tables::bytes_of(file, piece_bytes), 300);
  NumberedLines lines;
  while (const auto line = splitter.next_filled().value()) lines.emplace_back(line->number, line->text);
  return lines;
}

}  // namespace

// A batch file.
void try_input(std::string_view input) {
  const NumberedLines lines = split_in_pieces(input, input.size());
  ensure(lines == split_in_pieces(input, 1 + (input.size() % 7)), "chunking changes no line");
  for (const auto& [number, text] : lines) {
    const auto line = service::parse_batch_line(text);
    ensure_writable(line ? line->item.input : line.error().message);
  }
}

}  // namespace otium::fuzz
