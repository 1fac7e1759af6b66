#include "compiler/asset_bundle.h"

#include <gmock/gmock.h>

namespace otium::compiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string bundle_text(const Result<expr::Assets>& assets) {
  return assets ? assets_to_json(*assets).dump() : assets.error().code + ": " + assets.error().message;
}

std::string bundle_with_keys(std::size_t count) {
  std::string source = "faq:\n";
  for (std::size_t key = 0; key < count; ++key) source += "  k" + std::to_string(key) + ": x\n";
  return source;
}

TEST(AssetBundle, KeepsSpellingsAndSortsKeys) {
  EXPECT_EQ(bundle_text(parse_assets("z: 1.10\na: {no: no, 007: null, b: ''}")),
            R"({"a":{"007":"null","b":"","no":"no"},"z":"1.10"})");
  const std::string_view json = R"({"z": 1.10, "a": {"y": true}})";
  EXPECT_EQ(bundle_text(assets_from_json(*parse_json(json))), R"({"a":{"y":"true"},"z":"1.10"})");
  EXPECT_EQ(bundle_text(parse_assets(json)), R"({"a":{"y":"true"},"z":"1.10"})");
}

TEST(AssetBundle, RefusesAnyOtherFormWithItsLine) {
  EXPECT_THAT(bundle_text(parse_assets("a:\n  b: x\n  c: {d: x}")),
              StartsWith("invalid_assets: line 3: `a.c`"));
  EXPECT_THAT(bundle_text(parse_assets("a: x\nb: [x]")), HasSubstr("line 2: `b` is an array"));
  EXPECT_THAT(bundle_text(parse_assets("a:\nb: x")), HasSubstr("line 1: `a` has no text"));
  EXPECT_THAT(bundle_text(parse_assets(R"({"a": {"b": null}})")), HasSubstr("line 1: `a.b` has no text"));
  EXPECT_THAT(bundle_text(parse_assets("a: x\na: y")), HasSubstr("line 2: `a` is already set"));
  EXPECT_THAT(bundle_text(parse_assets("")), HasSubstr("a bundle is an object"));
  EXPECT_THAT(bundle_text(assets_from_json(*parse_json(R"({"a": {"b": {}}})"))),
              HasSubstr("`a.b` is an object"));
}

TEST(AssetBundle, HoldsExactlyItsLimits) {
  EXPECT_EQ(count_keys(parse_assets(bundle_with_keys(max_bundle_keys)).value()), max_bundle_keys);
  EXPECT_THAT(bundle_text(parse_assets(bundle_with_keys(max_bundle_keys + 1))), HasSubstr("50001 keys"));
  const auto of_size = [](std::size_t bytes) {
    return assets_from_json(Json::object({{"a", std::string(bytes - 8, 'x')}}));
  };
  EXPECT_TRUE(of_size(max_bundle_bytes));
  EXPECT_EQ(of_size(max_bundle_bytes + 1).error().fault, Fault::too_large);
}

TEST(AssetBundle, NamesEachMissingAsset) {
  const plan::Plan plan{.asset_bundle = "kb", .assets = {{"voice", false}, {"faq", true}, {"terms", true}}};
  const expr::Assets assets = parse_assets("voice: x\nfaq: x").value();
  EXPECT_THAT(missing_assets(plan, &assets),
              ElementsAre(HasSubstr("`faq` is keyed in the workflow"), HasSubstr("`terms` is not in")));
  EXPECT_EQ(missing_assets(plan, nullptr).size(), 3);
  EXPECT_TRUE(missing_assets(plan::Plan(), nullptr).empty());
}

}  // namespace
}  // namespace otium::compiler
