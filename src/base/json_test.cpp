#include "base/json.h"

#include <cmath>

#include <gmock/gmock.h>

namespace otium {
namespace {

using Kind = JsonError::Kind;

Json json(std::string_view text) { return parse_json(text).value(); }

TEST(Json, KeepsDigitsAndKeyOrder) {
  for (const char* text :
       {R"({"z":0.70,"a":[9007199254741001,12345678901234567890123,-0,-0.0,1E+2,1e-400,1e400]})", "0.70",
        "-1", "1e2", "[1e999999999]"}) {
    const auto value = parse_json(text);
    EXPECT_EQ(value ? value->dump() : value.error().message, text);
  }
  EXPECT_EQ(json(" 12 \r\n").dump(), "12");
  const std::string long_number = "0." + std::string(100'000, '7');
  EXPECT_EQ(json(long_number).dump(), long_number);
}

TEST(Json, TakesTheLastValueOfARepeatedKey) {
  EXPECT_EQ(json(R"({"a":1,"b":2,"a":3})").dump(), R"({"a":3,"b":2})");
  std::string large = "{";
  for (int key = 0; key < 100'000; ++key) large += '"' + std::to_string(key) + "\":0,";
  const Json value = json(large + R"("5":1})");
  EXPECT_EQ(value.members().size(), 100'000);
  EXPECT_EQ(value["5"].integer(), 1);
}

TEST(Json, EscapesWhatWouldEndALine) {
  EXPECT_EQ(Json(std::string_view("\0\x1f\n\"\\/é\xC2\x85\u2028\u2029€", 19)).dump(),
            R"("\u0000\u001f\n\"\\/é\u0085\u2028\u2029€")");
  EXPECT_EQ(json(R"("\ud83d\ude00")").text(), "😀");
}

TEST(Json, RefusesAnythingButStrictJson) {
  for (const char* text : {"{'a':1}", "[1,]", "NaN", "+1", ".5", "\"\t\"", "\"\xE9 x\"", R"("\ud83d x")",
                           R"("\ude00")", "/**/1", "\xEF\xBB\xBF{}"}) {
    const auto value = parse_json(text);
    ASSERT_FALSE(value) << text;
    EXPECT_EQ(value.error().kind, Kind::syntax) << text;
  }
  for (const char* text : {"", " ", "{\"a\":", "\"abc", "[1"}) {
    EXPECT_EQ(parse_json(text).error().kind, Kind::incomplete) << text;
  }
  EXPECT_EQ(parse_json("{} {}").error().kind, Kind::trailing_text);
  EXPECT_EQ(parse_json("[1, x]").error().offset, 4);
  EXPECT_TRUE(parse_json(std::string(128, '[') + std::string(128, ']')));
  EXPECT_EQ(parse_json(std::string(129, '[') + std::string(129, ']')).error().kind, Kind::too_deep);
}

TEST(Json, LimitsTheValuesOfTextFromOutside) {
  const auto zeros = [](std::size_t count) {
    std::string text = "[0";
    for (std::size_t written = 1; written < count; ++written) text += ",0";
    return text + "]";
  };
  const std::string fullest = zeros(max_json_values - 1);  // the array is a value too
  EXPECT_EQ(parse_json(fullest).value().elements().size(), max_json_values - 1);
  EXPECT_EQ(parse_json(R"({"key":)" + zeros(max_json_values - 2) + "}").error().kind,
            JsonError::Kind::too_many_values);

  const std::string too_full = zeros(max_json_values + 100);
  const JsonError error = parse_json(too_full).error();
  EXPECT_EQ(error.kind, JsonError::Kind::too_many_values);
  EXPECT_LT(error.offset, too_full.size() - 100) << "it stops at the limit";
  EXPECT_TRUE(parse_json(too_full, max_json_depth)) << "what Otium stored is read whole";
}

TEST(Json, CountsNoValuesInsideStringsOrEmptyContainers) {
  EXPECT_TRUE(parse_json(R"(["\\", "\")" + std::string(3 * max_json_values, ',') + "\"]"));
  std::string empties = "[{}";
  for (std::size_t count = 2; count < max_json_values; ++count) empties += ",[ ]";
  EXPECT_TRUE(parse_json(empties + "]"));
  EXPECT_FALSE(parse_json(empties + ",0]"));
}

TEST(Json, ComparesByValue) {
  EXPECT_EQ(json(R"({"a":1.0,"b":[0,10]})"), json(R"({"b":[-0,1e1],"a":1})"));
  EXPECT_NE(json("9007199254740993"), json("9007199254740992"));
  EXPECT_NE(json("1"), json("\"1\""));
  EXPECT_LT(compare_numbers("-1e400", "-1e399"), 0);
  EXPECT_GT(compare_numbers("1e-400", "0"), 0);
}

TEST(Json, ReadsOnlyWholeNumbersAsIntegers) {
  EXPECT_EQ(json("2.0e3").integer(), 2000);
  EXPECT_EQ(json("-9223372036854775808").integer(), INT64_MIN);
  for (const char* text : {"2.5", "9223372036854775808", "1e400", "\"1\"", "null"}) {
    EXPECT_FALSE(json(text).integer()) << text;
  }
  EXPECT_EQ(Json(0.1).dump(), "0.1");
  EXPECT_TRUE(Json(std::nan("")).is_null());
}

TEST(Json, IsEditedInPlace) {
  Json value;
  value.set("a", 1).set("b", Json::array({true, Json::object()})).set("a", "x").set("c", 3).erase("c");
  EXPECT_EQ(value.pretty(), "{\n  \"a\": \"x\",\n  \"b\": [\n    true,\n    {}\n  ]\n}");
  EXPECT_TRUE(value["absent"]["deeper"].at(3).is_null());
  value = value["b"];
  EXPECT_EQ(value.dump(), "[true,{}]");
}

}  // namespace
}  // namespace otium
