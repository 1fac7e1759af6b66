#include "tables/read_ahead.h"

#include <gmock/gmock.h>

namespace otium::tables {
namespace {

// Ten of these fill a page.
std::size_t a_tenth_of_a_page(const int& /*value*/) { return 110'000; }

TEST(ReadAhead, GivesEveryValueInOrderAndThenStaysAtItsEnd) {
  for (const int count : {0, 1, 10, 11, 95}) {
    int calls = 0;
    ReadAhead<int> numbers(
        [&]() -> Result<std::optional<int>> {
          return ++calls <= count ? std::optional(calls) : std::nullopt;
        },
        a_tenth_of_a_page);
    for (int expected = 1; expected <= count; ++expected) EXPECT_EQ(numbers.next().value(), expected);
    EXPECT_EQ(numbers.next().value(), std::nullopt);
    EXPECT_EQ(numbers.next().value(), std::nullopt);
    EXPECT_EQ(calls, count + 1);
  }
}

TEST(ReadAhead, GivesAnErrorAfterTheValuesBeforeIt) {
  int calls = 0;
  ReadAhead<int> numbers(
      [&]() -> Result<std::optional<int>> {
        if (++calls > 15) return fail(Fault::invalid, "broken", "the source broke");
        return calls;
      },
      a_tenth_of_a_page);
  for (int expected = 1; expected <= 15; ++expected) EXPECT_EQ(numbers.next().value(), expected);
  EXPECT_EQ(numbers.next().error().code, "broken");
}

TEST(ReadAhead, ReadsNoMoreThanAPageAhead) {
  int calls = 0;
  {
    ReadAhead<int> endless([&]() -> Result<std::optional<int>> { return ++calls; }, a_tenth_of_a_page);
    EXPECT_EQ(calls, 0);
    EXPECT_EQ(endless.next().value(), 1);
  }
  EXPECT_EQ(calls, 20);
}

}  // namespace
}  // namespace otium::tables
