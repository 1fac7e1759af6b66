#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "expr/condition.h"
#include "expr/template.h"

namespace otium::expr {
namespace {

using testing::HasSubstr;

constexpr unsigned seeds = 500;

// Here every path starts at the input.
void bind_to_input(Path& path) {
  path.root = Root::input;
  path.root_length = 1;
}

void bind_to_input(Condition& condition) {
  if (condition.has_path()) bind_to_input(condition.path);
  for (Condition& operand : condition.operands) bind_to_input(operand);
}

bool is_true(std::string_view source, const Json& input = {}) {
  Parsed<Condition> condition = parse_condition(source);
  if (!condition) {
    ADD_FAILURE() << source << ": " << condition.error().message;
    return false;
  }
  bind_to_input(*condition);
  MissingValue missing;
  const bool result = holds(*condition, {input, {}, Assets()}, missing);
  EXPECT_FALSE(missing) << source;
  return result;
}

std::string filled(std::string_view source, const Json& input) {
  std::vector<SyntaxError> errors;
  Template form{.kind = Template::Kind::text, .text = parse_text(source, errors)};
  if (!errors.empty()) return "error: " + errors[0].message;
  for (Binding& binding : form.text.bindings) bind_to_input(binding.path);
  MissingValue missing;
  const Json text = fill(form, {input, {}, Assets()}, missing);
  return missing ? "missing: " + missing.path->text() : std::string(text.text());
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  // Made of whatever means something to the parsers.
  std::string awkward_text() {
    std::string text;
    for (std::size_t left = below(12); left > 0; --left) {
      text += pick({"$",  "{",  "}",  "${",   "$${",  "input", ".", "a",         "[", "]",
                    "0",  "\"", "'",  "\\",   " ",    "\n",    "é", "(",         ")", "!",
                    "==", "&&", "||", " in ", "has(", "-",     ",", "${input.a}"});
    }
    return text;
  }

 private:
  std::mt19937 engine_;
};

TEST(Text, TakesAStringAsItIsAndAnyOtherValueAsCompactJson) {
  const Json input = *parse_json(R"({"s": "a \"b\"", "n": 0.70, "id": 12345678901234567890, "nil": null,
                                     "o": {"z": [1, true], "a": "é"}, "odd name": "x", "größe": 3})");
  EXPECT_EQ(filled("${input.s}|${input.n}|${input.id}|${input.nil}", input),
            R"(a "b"|0.70|12345678901234567890|null)");
  EXPECT_EQ(filled("${input.o} ${input.o.z[1]}", input), R"({"z":[1,true],"a":"é"} true)");
  EXPECT_EQ(filled(R"(${input["odd name"]}${input['odd name']}${ input.größe })", input), "xx3");
  EXPECT_EQ(filled("$5 {a} $${input.s} $", input), "$5 {a} ${input.s} $");
}

TEST(Text, NamesThePathThatHasNoValue) {
  const Json input = *parse_json(R"({"list": [1], "s": "text"})");
  EXPECT_EQ(filled("${input.list[1]}", input), "missing: input.list[1]");
  EXPECT_EQ(filled("${input.s.length}", input), "missing: input.s.length");
  EXPECT_EQ(filled(R"(${input["a b"].c})", input), R"(missing: input["a b"].c)");
}

TEST(Text, NeverExpandsWhatItInserts) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const std::string value = Dice(seed).awkward_text();
    ASSERT_EQ(filled("<${input.a}|${input.a}>", Json::object({{"a", value}})),
              fmt::format("<{0}|{0}>", value));
  }
}

TEST(Text, CanSpellAnyTextWithEscapes) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const std::string wanted = Dice(seed).awkward_text();
    std::string source = wanted;
    for (auto at = source.find("${"); at != std::string::npos; at = source.find("${", at + 3))
      source.insert(at, "$");
    ASSERT_EQ(filled(source, {}), wanted);
  }
}

TEST(Path, ReadsBackFromItsOwnSpelling) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Dice dice(seed);
    const Path path{.segments = {{.name = "input"},
                                 {.name = dice.awkward_text()},
                                 {.position = dice.below(1000)},
                                 {.name = dice.awkward_text()}}};
    const Parsed<Path> again = parse_path(path.text());
    ASSERT_TRUE(again) << path.text();
    ASSERT_EQ(again->segments.size(), 4) << path.text();
    for (std::size_t i = 0; i < 4; ++i) {
      ASSERT_EQ(again->segments[i].name, path.segments[i].name);
      ASSERT_EQ(again->segments[i].position, path.segments[i].position);
    }
  }
}

TEST(Condition, ComparesJsonValues) {
  const Json input = *parse_json(R"({"n": 2, "big": 9007199254740993, "s": "héllo", "tags": ["a", 1],
                                     "o": {"a": 1, "b": 2}, "nil": null, "yes": true})");
  for (const char* source : {"input.n == 2.0",
                             "input.n != '2'",
                             "input.n >= 2e0",
                             "input.n > -1",
                             "input.big > 9007199254740992",
                             "input.s < 'i'",
                             R"(input.o == {"b": 2, "a": 1} && input.yes)",
                             "input.tags == ['a', 1]",
                             "input.absent == null",
                             "input.absent.deeper[3] == null",
                             "1 in input.tags",
                             "'ll' in input.s",
                             "'b' in input.o",
                             "2 in [0, input.n]",
                             "size(input.s) == 5",
                             "size(input.tags) == size(input.o)",
                             "size(input.absent) == 0",
                             "has(input.nil)",
                             "!has(input.absent)",
                             "true || false && false",
                             R"('it\'s "so"' == "it's \"so\"")"}) {
    EXPECT_TRUE(is_true(source, input)) << source;
  }
  for (const char* source : {"input.n", "input.s", "input.absent", "input.absent < 1", "input.absent >= 1",
                             "input.n < '3'", "'1' in input.tags", "1 in input.absent", "1 in []",
                             "(true || false) && false", "!input.yes == true"}) {
    EXPECT_FALSE(is_true(source, input)) << source;
  }
}

// A condition with only the parentheses that precedence demands, and what C++ makes of it.
struct Sample {
  std::string source;
  bool value;
  int precedence;  // 0: ||, 1: &&, 2: a comparison, 3: a term

  std::string at(int least) const { return precedence < least ? "(" + source + ")" : source; }
};

Sample sample_condition(Dice& dice, const Json& numbers, int depth) {
  if (depth == 0 || dice.below(4) == 0) {
    const std::size_t position = dice.below(numbers.elements().size());
    const std::int64_t left = numbers.at(position).integer().value();
    const std::int64_t right = static_cast<std::int64_t>(dice.below(5)) - 2;
    const std::vector<std::pair<std::string, bool>> comparisons{{"==", left == right}, {"!=", left != right},
                                                                {"<", left < right},   {"<=", left <= right},
                                                                {">", left > right},   {">=", left >= right}};
    const auto& [symbol, value] = comparisons[dice.below(comparisons.size())];
    return {fmt::format("input[{0}]{1}{2}{1}{3}", position, dice.pick({"", " ", "\n"}), symbol, right), value,
            2};
  }
  const Sample left = sample_condition(dice, numbers, depth - 1);
  const Sample right = sample_condition(dice, numbers, depth - 1);
  switch (dice.below(3)) {
    case 0: return {left.at(0) + " || " + right.at(0), left.value || right.value, 0};
    case 1: return {left.at(1) + " && " + right.at(1), left.value && right.value, 1};
    default: return {"!" + left.at(3), !left.value, 3};
  }
}

TEST(Condition, AgreesWithCpp) {
  const Json numbers = Json::array({-2, 0, 1, 2});
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Dice dice(seed);
    const Sample sample = sample_condition(dice, numbers, 4);
    ASSERT_EQ(is_true(sample.source, numbers), sample.value) << sample.source;
  }
}

TEST(Condition, IsBoundedInDepthButNotInLength) {
  EXPECT_TRUE(is_true(std::string(64, '(') + "true" + std::string(64, ')')));
  for (const char opening : {'(', '[', '!'}) {
    EXPECT_THAT(parse_condition(std::string(100'000, opening)).error().message,
                HasSubstr("at most 64 levels"));
  }
  std::string chain;
  for (int i = 0; i < 10'000; ++i) chain += "false || ";
  EXPECT_TRUE(is_true(chain + "true"));
}

TEST(Parsers, PlaceEveryErrorInsideTheText) {
  for (unsigned seed = 0; seed < 20 * seeds; ++seed) {
    const std::string source = Dice(seed).awkward_text();
    std::vector<SyntaxError> errors;
    parse_text(source, errors);
    if (const auto condition = parse_condition(source); !condition) errors.push_back(condition.error());
    if (const auto path = parse_path(source); !path) errors.push_back(path.error());
    for (const SyntaxError& error : errors) ASSERT_LE(error.offset, source.size()) << source;
  }
}

}  // namespace
}  // namespace otium::expr
