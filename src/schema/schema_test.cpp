#include "schema/schema.h"

#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/files.h"
#include "base/yaml.h"

namespace otium::schema {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using testing::StartsWith;

Json from_yaml(std::string_view source) { return yaml::parse(source).root.value().to_json(); }

Schema compiled(std::string_view schema, std::string_view named = "") {
  auto result = Schema::compile(from_yaml(schema), from_yaml(named));
  if (!result) throw std::runtime_error(result.error()[0].message);
  return *result;
}

std::vector<std::string> problems(std::string_view schema, std::string_view named = "") {
  std::vector<std::string> lines;
  const auto result = Schema::compile(from_yaml(schema), from_yaml(named));
  for (const auto& [name, pointer, message] : result ? Problems() : result.error()) {
    lines.push_back(fmt::format("{}#{}: {}", name, pointer, message));
  }
  return lines;
}

std::vector<std::string> violations(const Schema& schema, std::string_view value) {
  std::vector<std::string> lines;
  for (const auto& [code, pointer, expected] : schema.validate(from_yaml(value))) {
    lines.push_back(fmt::format("{} {}: {}", code, pointer, expected));
  }
  return lines;
}

bool matches(std::string_view pattern, std::string_view text) {
  return Schema::compile(Json::object({{"pattern", pattern}})).value().validate(text).empty();
}

// Each definition uses the one below twice, so there are 2^levels ways to reach the last.
std::string doubling(int levels, std::string_view link, std::string_view last) {
  std::string schema = fmt::format("$ref: '#/$defs/d{}'\n$defs:\n  d0: {}\n", levels, last);
  for (int level = 1; level <= levels; ++level) {
    const std::string below = fmt::format("{{$ref: '#/$defs/d{}'}}", level - 1);
    schema += fmt::format("  d{}: {}\n", level, fmt::format(fmt::runtime(link), below));
  }
  return schema;
}

struct Tally {
  std::size_t cases = 0;
  std::size_t refused = 0;
  std::vector<std::string> refusals;
};

void check_verdicts(const Schema& schema, const Json& group) {
  const Schema inlined = Schema::compile(schema.inlined()).value();
  for (const Json& test : group["tests"].elements()) {
    SCOPED_TRACE(group["schema"].dump() + " on " + test["data"].dump());
    EXPECT_EQ(schema.validate(test["data"]).empty(), test["valid"].is_true());
    EXPECT_EQ(inlined.validate(test["data"]).empty(), test["valid"].is_true()) << "when inlined";
    EXPECT_TRUE(!test["valid"].is_true() || schema.shape().may_be(test["data"].type()));
  }
}

// Runs a folder of files in the official suite's format.
Tally run_suite(const std::filesystem::path& folder) {
  Tally tally;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".json") continue;
    const Json groups = parse_json(read_whole_file(file.path()).value()).value();
    for (const Json& group : groups.elements()) {
      tally.cases += group["tests"].elements().size();
      if (const auto schema = Schema::compile(group["schema"])) {
        check_verdicts(*schema, group);
      } else {
        tally.refused += group["tests"].elements().size();
        tally.refusals.push_back(fmt::format("{}, {}: {}", file.path().stem().string(),
                                             group["description"].text(), schema.error()[0].message));
      }
    }
  }
  return tally;
}

// OTIUM_SCHEMA_SUITE names tests/draft2020-12 of json-schema-org/JSON-Schema-Test-Suite.
TEST(Schema, GivesNoWrongVerdictOnTheOfficialSuite) {
  const char* named = std::getenv("OTIUM_SCHEMA_SUITE");
  const std::filesystem::path folder = named ? named : "../shared/data/json-schema-suite";
  if (!named && !exists(folder)) GTEST_SKIP() << "OTIUM_SCHEMA_SUITE is not set";
  const Tally tally = run_suite(folder);
  for (const std::string& refusal : tally.refusals) fmt::print("refused: {}\n", refusal);
  fmt::print("{} of {} cases were refused at compile time\n", tally.refused, tally.cases);
  EXPECT_GT(tally.cases, 1000);
  EXPECT_LE(tally.refused * 10, tally.cases);
}

// The schemas are as Pydantic 2.14, Zod 4.6 and zod-to-json-schema 3.25 wrote them, and the verdicts are
// theirs, on values that the schema alone decides.
TEST(Schema, AgreesWithPydanticAndZodOnTheirOwnSchemas) {
  const Tally tally = run_suite("src/schema/testdata");
  // RE2 has neither the emoji properties nor a lookahead in the middle of a pattern.
  EXPECT_THAT(tally.refusals,
              testing::UnorderedElementsAre(StartsWith("zod3, emoji"), StartsWith("zod4, emoji"),
                                            StartsWith("zod4, duration")));
  EXPECT_GT(tally.cases, 100);
}

TEST(Schema, NamesEachPlaceAndRuleButNeverTheValue) {
  const Schema schema = compiled(R"(
    required: [id]
    additionalProperties: false
    properties:
      id: {}
      size: { enum: [s, m] }
      a/b: { items: { type: [integer, "null"], minimum: 1 }, maxItems: 2 })");
  EXPECT_THAT(violations(schema, "{size: SECRET, a/b: [0, 1.5, 2.0], extra: SECRET}"),
              ElementsAre("required /id: a value: this field is required", R"(enum /size: one of "s" or "m")",
                          "maxItems /a~1b: at most 2 elements", "minimum /a~1b/0: a number of at least 1",
                          "type /a~1b/1: an integer or null", "additionalProperties /extra: no such field"));
  EXPECT_EQ(schema.validate(from_yaml("{x: 1, y: 1, z: 1}"), 2).size(), 2);
}

TEST(Schema, ExplainsAUnionByTheBranchThatWasMeant) {
  const Schema schema = compiled(R"(
    anyOf:
      - { type: object, properties: { kind: { const: cat }, lives: { maximum: 9 } } }
      - { type: object, properties: { kind: { const: dog } } }
      - { type: "null" })");
  EXPECT_THAT(violations(schema, "{kind: cat, lives: 10}"),
              ElementsAre("maximum /lives: a number of at most 9"));
  EXPECT_THAT(violations(schema, "{kind: eel}"), ElementsAre(R"(enum /kind: one of "cat" or "dog")"));
  EXPECT_THAT(violations(schema, "3"), ElementsAre("type : an object or null"));
}

TEST(Schema, ComparesNumbersExactly) {
  EXPECT_THAT(violations(compiled("multipleOf: 0.01"), "19.99"), ElementsAre());
  EXPECT_THAT(violations(compiled("multipleOf: 1024"), "1e999999999"), ElementsAre());
  EXPECT_EQ(violations(compiled("maximum: 9007199254740992"), "9007199254740993").size(), 1);
  EXPECT_EQ(violations(compiled("uniqueItems: true"), "[{a: 1, b: 10}, {b: 1e1, a: 1.0}]").size(), 1);
}

TEST(Schema, ReportsEveryMistakeWithItsPlace) {
  EXPECT_THAT(problems("{propertys: {}, items: {type: strnig, minLength: -1}, not: string, x-note: 1}"),
              ElementsAre("#/propertys: `propertys` is not a schema keyword; did you mean `properties`?",
                          HasSubstr("#/items/type: \"strnig\" is not a type; did you mean `string`?"),
                          StartsWith("#/items/minLength"), HasSubstr("{ type: string }")));
  EXPECT_THAT(problems("type: [string, null]"), ElementsAre(HasSubstr("needs quotes")));
  EXPECT_THAT(problems("$ref: '#/schemas/persn'", "person: {}"),
              ElementsAre(HasSubstr("did you mean `person`")));
  EXPECT_THAT(problems("$ref: '#/schemas/a'", "{a: {required: true}, unused: 1}"),
              ElementsAre(StartsWith("a#/required")));
  EXPECT_THAT(problems("$ref: 'https://example.com/a.json'"), ElementsAre(HasSubstr("nothing is fetched")));
  EXPECT_THAT(problems("$dynamicRef: '#a'"), ElementsAre(HasSubstr("not supported")));
  for (const char* pattern :
       {"a(?=b)", "(?<=a)b", "(a)\\1", "^(?!a)b|c", "^(?!a)?b", "(", "a)", "^(?=a", "[a"}) {
    EXPECT_THAT(problems(fmt::format("pattern: '{}'", pattern)), ElementsAre(StartsWith("#/pattern")))
        << pattern;
  }
}

TEST(Schema, RefusesReferencesThatConsumeNothing) {
  EXPECT_THAT(problems("$ref: '#'"), ElementsAre(HasSubstr("without end")));
  EXPECT_THAT(problems("$ref: '#/schemas/a'",
                       "{a: {anyOf: [{$ref: '#/schemas/b'}]}, b: {not: {$ref: '#/schemas/a'}}}"),
              ElementsAre(HasSubstr("without end")));
  EXPECT_THAT(problems(doubling(10'000, "{0}", "{}")), ElementsAre(HasSubstr("more than 64")));
  EXPECT_THAT(problems("items: {$ref: '#'}"), ElementsAre());
}

// None of these would end in a lifetime if the work doubled with each level or each element were compared.
TEST(Schema, StaysQuickOnHostileSchemasAndValues) {
  const Schema all =
      compiled(doubling(30, "{{allOf: [{0}, {0}, {0}], unevaluatedItems: false}}", "{items: {}}"));
  EXPECT_THAT(violations(all, "[1]"), ElementsAre());
  const Schema any = compiled(doubling(30, "{{anyOf: [{0}, {0}, {0}]}}", "{minimum: 1}"));
  EXPECT_EQ(violations(any, "0").size(), 1);
  EXPECT_LT(any.inlined().dump().size(), 10'000);
  EXPECT_TRUE(any.shape().is_any());

  const Schema twice = compiled("allOf: [{items: {$ref: '#'}}, {items: {$ref: '#'}}]");
  EXPECT_TRUE(twice.validate(*parse_json(std::string(128, '[') + std::string(128, ']'))).empty());

  Json::Array many;
  for (int number = 0; number < 100'000; ++number) many.emplace_back(number);
  EXPECT_TRUE(compiled("uniqueItems: true").validate(many).empty());
  EXPECT_FALSE(matches("^(a+)+$", std::string(100'000, 'a') + "b"));
}

TEST(Schema, RejectsRatherThanOverflowTheStack) {
  const Schema schema = compiled(doubling(60, "{0}", "{items: {$ref: '#'}}"));
  EXPECT_THAT(schema.validate(*parse_json(std::string(128, '[') + std::string(128, ']'))),
              ElementsAre(testing::Field(&Violation::code, "depth")));
}

TEST(Schema, ReadsPatternsAsJavaScriptDoes) {
  const std::string_view email = R"(^(?!\.)(?!.*\.\.)([a-z_'+\-\.]*)[a-z]@([a-z][a-z\-]*\.)+[a-z]{2,}$)";
  EXPECT_TRUE(matches(email, "a.b@example.com"));
  EXPECT_FALSE(matches(email, "a..b@example.com"));
  EXPECT_FALSE(matches(email, ".a@example.com"));
  EXPECT_TRUE(matches(R"(^(?=.*\d|.*[)]).{3}$)", "a)c"));
  EXPECT_TRUE(matches(R"(^\u00e9\ud83d\ude00\u{1F600}[\u0041-\u005A]\/$)", "é😀😀Q/"));
  EXPECT_TRUE(matches(R"(^(?<word>\p{Script=Greek}+)\s[^][\s\S]$)", "αβ\u00A0\n\n"));
  EXPECT_FALSE(matches(R"(\S)", " \u00A0\u3000"));
  EXPECT_FALSE(matches("^a$", "a\n"));
  EXPECT_FALSE(matches(".", "\r\n\u2028"));
  EXPECT_TRUE(matches("^a|b", "cb"));
}

TEST(Schema, ReadsDraftSeven) {
  const Schema schema = compiled(R"(
    $schema: http://json-schema.org/draft-07/schema#
    $ref: '#/definitions/pair'
    definitions: { pair: { items: [{ type: string }], additionalItems: false } })");
  EXPECT_THAT(violations(schema, "[1, 2]"), ElementsAre("type /0: a string", "items /1: no such element"));
  EXPECT_EQ(schema.inlined().dump(), R"({"prefixItems":[{"type":"string"}],"items":false})");
}

TEST(Schema, InlinesReferencesInOrderAndKeepsDefinitionsForRecursion) {
  EXPECT_EQ(
      compiled("properties: {z: {$ref: '#/schemas/n', title: Z}, $ref: {const: {$ref: x}}}",
               "n: {$ref: '#/$defs/i', $defs: {i: {type: integer, minimum: 0.50}}}")
          .inlined()
          .dump(),
      R"({"properties":{"z":{"type":"integer","minimum":0.50,"title":"Z"},"$ref":{"const":{"$ref":"x"}}}})");
  EXPECT_EQ(compiled("$ref: '#/schemas/tree'", "tree: {items: {$ref: '#'}}").inlined().dump(),
            R"({"items":{"$ref":"#/$defs/tree"},"$defs":{"tree":{"items":{"$ref":"#/$defs/tree"}}}})");
}

TEST(Shape, SeesThroughReferencesAndCombinations) {
  const Shape shape = compiled(R"(
    allOf: [{ $ref: '#/schemas/base' }]
    oneOf:
      - properties: { kind: { const: a }, tags: { type: array, items: { type: integer } } }
      - properties: { kind: { const: b }, note: { anyOf: [{ enum: [x] }, { type: "null" }] } })",
                               "base: { type: object, properties: { kind: { type: string } } }")
                          .shape();
  EXPECT_THAT(shape.properties(), Optional(ElementsAre("kind", "tags", "note")));
  EXPECT_EQ(Json(shape.property("kind").values()).dump(), R"(["a","b"])");
  EXPECT_EQ(Json(shape.property("note").values()).dump(), R"(["x",null])");
  EXPECT_EQ(shape.property("note").describe(), "a string or null");
  EXPECT_TRUE(shape.property("tags").element().may_be(Json::Type::number));
  EXPECT_FALSE(shape.property("tags").element(3).may_be(Json::Type::string));
}

TEST(Shape, AllowsWhatItCannotTell) {
  EXPECT_TRUE(Shape().property("a").element().is_any());
  EXPECT_FALSE(compiled("type: object").shape().properties());
  const Shape map = compiled("{properties: {a: {}}, additionalProperties: {type: number}}").shape();
  EXPECT_FALSE(map.properties());
  EXPECT_EQ(map.property("b").describe(), "a number");
}

}  // namespace
}  // namespace otium::schema
