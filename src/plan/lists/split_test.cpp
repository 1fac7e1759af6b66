#include "plan/lists/split.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/text.h"

namespace otium::plan {
namespace {

using testing::ElementsAre;

// Half of the texts have no white space at all.
std::string any_text() {
  std::vector<std::string> parts{"a", "word", "é", "語", "😀", "。", "."};
  if (*rc::gen::arbitrary<bool>()) parts.insert(parts.end(), {" ", ". ", "\n", "\n\n", "\r\n", "\t", "\f"});
  std::string text;
  for (const std::string& part :
       *rc::gen::scale(4, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts))))
    text += part;
  return text;
}

TEST(Split, PiecesJoinToTheTextAndNonePassesItsSize) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = any_text();
    const auto bytes = *rc::gen::inRange<std::size_t>(4, 80);
    std::string joined;
    for (const std::string_view piece : split_text(text, {bytes})) {
      RC_ASSERT(!piece.empty() && piece.size() <= bytes);
      RC_ASSERT(!find_invalid_utf8(piece));
      joined += piece;
    }
    RC_ASSERT(joined == text);
  }));
}

TEST(Split, OverlappingPiecesCoverTheTextAndEachAddsToIt) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = any_text();
    const auto overlap = *rc::gen::inRange<std::size_t>(1, 40);
    const std::size_t bytes = overlap + *rc::gen::inRange<std::size_t>(4, 80);
    std::size_t done = 0;
    for (const std::string_view piece : split_text(text, {bytes, overlap})) {
      const auto start = static_cast<std::size_t>(piece.data() - text.data());
      RC_ASSERT(start <= done && done - start <= overlap);
      RC_ASSERT(start + piece.size() > done && piece.size() <= bytes);
      RC_ASSERT(!find_invalid_utf8(piece));
      done = start + piece.size();
    }
    RC_ASSERT(done == text.size());
  }));
}

TEST(Split, CutsAtTheLargestBreakThatKeepsItsPartsWhole) {
  EXPECT_THAT(split_text("Short.\n\nThis one is longer. It fits alone.", {36}),
              ElementsAre("Short.\n\n", "This one is longer. It fits alone."));
  EXPECT_THAT(split_text("Title\n\nOne fits. Two do. The third does not.", {30}),
              ElementsAre("Title\n\nOne fits. Two do. ", "The third does not."));
  EXPECT_THAT(split_text("A line that is\nwrapped. Then \"more.\" End", {30}),
              ElementsAre("A line that is\nwrapped. ", "Then \"more.\" End"));
  EXPECT_THAT(split_text("no full stop in here", {10}), ElementsAre("no full ", "stop in ", "here"));
  EXPECT_THAT(split_text("今日は雨。明日は晴れ。", {20}), ElementsAre("今日は雨。", "明日は晴れ。"));
  EXPECT_THAT(split_text("one two three four five", {14, 6}),
              ElementsAre("one two three ", "three four ", "four five"));
  EXPECT_THAT(split_text("", {4}), ElementsAre());
}

}  // namespace
}  // namespace otium::plan
