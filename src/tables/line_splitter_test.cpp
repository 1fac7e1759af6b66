#include "tables/line_splitter.h"

#include <vector>

#include <gmock/gmock.h>

namespace otium::tables {
namespace {

using testing::ElementsAre;

// Each line as "number:text", from `text` read in pieces of the given size.
std::vector<std::string> split_in_pieces(std::string_view text, std::size_t piece_bytes, std::size_t limit,
                                         LineEnds ends = LineEnds::lf) {
  LineSplitter splitter(bytes_of(text, piece_bytes), limit, ends);
  std::vector<std::string> lines;
  while (const auto line = splitter.next_filled().value()) {
    lines.push_back(std::to_string(line->number) + ':' +
                    std::string(line->too_long ? "too long" : line->text));
  }
  return lines;
}

TEST(LineSplitter, GivesTheSameLinesHoweverTheStreamIsCut) {
  const std::string_view text = "\uFEFFone\r\n\r\n \t\ntwo\u2028\u0085\rthree\n\uFEFFfour";
  for (std::size_t piece = 1; piece <= text.size(); ++piece) {
    EXPECT_THAT(split_in_pieces(text, piece, 100),
                ElementsAre("1:one", "4:two\u2028\u0085\rthree", "5:four"));
  }
}

TEST(LineSplitter, TakesALoneCarriageReturnAsALineEndInATable) {
  const std::string_view text = "one\r\ntwo\r\rfour\n\r\nsix\r";
  for (std::size_t piece = 1; piece <= text.size(); ++piece) {
    EXPECT_THAT(split_in_pieces(text, piece, 100, LineEnds::lf_or_cr),
                ElementsAre("1:one", "2:two", "4:four", "6:six"));
  }
}

TEST(LineSplitter, StopsAtTheFirstLinePastTheLimit) {
  const std::string_view text = "1234\n12345\nnever read\n";
  for (std::size_t piece = 1; piece <= text.size(); ++piece) {
    EXPECT_THAT(split_in_pieces(text, piece, 4), ElementsAre("1:1234", "2:too long"));
  }
}

}  // namespace
}  // namespace otium::tables
