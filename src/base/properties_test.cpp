#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/crypto.h"
#include "base/money.h"
#include "base/pointer.h"
#include "base/text.h"
#include "base/time.h"
#include "base/yaml.h"

namespace otium {
namespace {

// Makes values from a seed, leaning towards those that readers and writers get wrong.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  std::int64_t integer() { return static_cast<std::int64_t>(bits()) >> (1 + below(63)); }

  std::string text() {
    static constexpr auto pieces = std::to_array<std::string_view>({"a",      "plain words here ",
                                                                    "\"",     "\\",
                                                                    "/",      "~",
                                                                    "\n",     "\r",
                                                                    "\t",     "\x01",
                                                                    "\x7F",   {"\0", 1},
                                                                    "é",      "€",
                                                                    "😀",     "\xC2\x85",
                                                                    "\u2028", "\uFEFF",
                                                                    "${x}",   ": ",
                                                                    " #",     "'",
                                                                    "<<",     "null",
                                                                    "1"});
    std::string text;
    for (std::size_t left = below(8); left > 0; --left) text += pieces.at(below(pieces.size()));
    return text;
  }

  std::string number() {
    std::string digits = std::to_string(integer());
    if (below(2) == 0) digits += fmt::format(".{:03}", below(1000));
    if (below(3) == 0) digits += fmt::format("e{:+}", static_cast<int>(below(60)) - 30);
    return digits;
  }

  Json value(int depth = 4) {
    const std::size_t kind = below(depth > 0 ? 8 : 4);
    if (kind == 0) return nullptr;
    if (kind == 1) return below(2) == 0;
    if (kind == 2) return Json::Number{number()};
    if (kind == 3) return text();
    Json container = kind < 6 ? Json::array() : Json::object();
    for (std::size_t left = below(5); left > 0; --left) {
      Json child = value(depth - 1);
      if (container.is_array()) container.push_back(child);
      if (container.is_object()) container.set(text(), child);
    }
    return container;
  }

  std::string damage(std::string source) {
    constexpr std::string_view marks = "[]{}:,\"'\\&*!|>#%-? \t\n\r\x80\xE2";
    for (std::size_t left = 1 + below(3); left > 0; --left) {
      const std::size_t at = below(source.size() + 1);
      const std::size_t removed = below(3);
      const std::size_t added = below(2);
      source.replace(at, removed, added, marks[below(marks.size())]);
    }
    return source;
  }

 private:
  std::mt19937_64 engine_;
};

void for_many_seeds(void (*property)(Dice&)) {
  for (std::uint64_t seed = 1; seed <= 1000 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    property(dice);
  }
}

TEST(Property, JsonReadsBackAsItWasWrittenOnOneLine) {
  for_many_seeds([](Dice& dice) {
    const Json value = dice.value();
    const std::string line = value.dump();
    EXPECT_EQ(parse_json(line).value().dump(), line);
    EXPECT_EQ(parse_json(value.pretty()).value().dump(), line);
    for (const char* line_end : {"\n", "\r", "\xC2\x85", "\u2028"})
      EXPECT_EQ(line.find(line_end), std::string::npos);
  });
}

TEST(Property, DamagedJsonIsRefusedOrStillValid) {
  for_many_seeds([](Dice& dice) {
    const std::string source = dice.damage(dice.value().dump());
    const auto value = parse_json(source);
    if (!value) {
      EXPECT_LE(value.error().offset, source.size());
      return;
    }
    EXPECT_FALSE(find_invalid_utf8(source));
    EXPECT_EQ(parse_json(value->dump()).value(), *value);
  });
}

TEST(Property, NumbersOrderAsTheirValuesDo) {
  for_many_seeds([](Dice& dice) {
    const auto left = std::bit_cast<double>(dice.bits());
    const double right = dice.below(2) == 0 ? std::nextafter(left, 0) : static_cast<double>(dice.integer());
    if (!std::isfinite(left)) return;
    EXPECT_EQ(Json(left).real(), left);
    const int order = compare_numbers(Json(left).digits(), Json(right).digits());
    EXPECT_EQ(order < 0, left < right);
    EXPECT_EQ(order > 0, left > right);
    const std::int64_t whole = dice.integer();
    EXPECT_EQ(parse_json(fmt::format("{}.00", whole))->integer(), whole);
  });
}

TEST(Property, TheYamlReaderAgreesWithTheJsonReaderHoweverAFileIsSaved) {
  for_many_seeds([](Dice& dice) {
    const Json value = Json::array({dice.value()});
    std::string windows = "\xEF\xBB\xBF";
    for (const char byte : value.pretty()) windows += byte == '\n' ? "\r\n\t" : std::string(1, byte);
    for (const std::string& source : {value.dump(), windows}) {
      const yaml::Document document = yaml::parse(source);
      ASSERT_TRUE(document.problems.empty()) << source << document.problems[0].message;
      EXPECT_EQ(document.root->to_json().dump(), value.dump());
    }
  });
}

TEST(Property, DamagedYamlGivesATreeOrAProblemInsideTheFile) {
  for_many_seeds([](Dice& dice) {
    const std::string source = dice.damage(
        "base: &base { a: [1, 'it''s'], b: \"x\\n\" }\nuse:\n  <<: *base\n  text: |\n    é one\n\n    two\n"
        "list:\n- >-\n  folded\n- !!str 5 # note\n");
    const yaml::Document document = yaml::parse(source);
    EXPECT_TRUE(document.root || !document.problems.empty());
    const auto lines =
        1 + std::ranges::count_if(source, [](char byte) { return byte == '\n' || byte == '\r'; });
    for (const yaml::Problem& problem : document.problems) {
      EXPECT_LE(problem.position.line, lines) << source;
      EXPECT_FALSE(find_invalid_utf8(problem.message));
    }
    if (document.root) {
      EXPECT_TRUE(parse_json(document.root->to_json().dump())) << source;
    }
  });
}

TEST(Property, MoneyAndDurationsReadBackAsTheyWereWritten) {
  for_many_seeds([](Dice& dice) {
    const Money amount{dice.integer()};
    const Money other{dice.integer()};
    EXPECT_EQ(Money::parse(amount.dollars()), amount);
    EXPECT_EQ(amount + other - other, amount);
    const Duration length = 1min * static_cast<int>(dice.below(1440));
    EXPECT_EQ(parse_duration(format_duration(length)), length);
  });
}

TEST(Property, TextSurvivesEveryEncoding) {
  for_many_seeds([](Dice& dice) {
    const std::string bytes = dice.damage(dice.text());
    const Key key = Key::generate();
    const std::int64_t place = dice.integer();
    EXPECT_EQ(key.open(key.seal(bytes, place), place), bytes);
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
    EXPECT_EQ(split_pointer(pointer_below("", bytes)), std::vector{bytes});
    EXPECT_FALSE(find_invalid_utf8(excerpt(bytes, dice.below(20))));
    // Boost's parser is a second opinion on what is UTF-8.
    EXPECT_EQ(parse_json(Json(bytes).dump()).has_value(), !find_invalid_utf8(bytes));
  });
}

}  // namespace
}  // namespace otium
