#include "testing/suite.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "testing/sections.h"

namespace otium::testing {
namespace {

constexpr std::size_t max_cases = 1'000;
constexpr std::size_t max_items = 10'000;

void read_asset_entry(const Field& entry, expr::Assets& assets) {
  const auto text_of = [](const Field& field) {
    if (!field && field.node()->text.empty()) field.expect("a text; write \"\" for an empty one");
    return field.text().value_or(field.node()->text);
  };
  if (!entry.node()->is_mapping()) {
    assets[entry.key()] = text_of(entry);
    return;
  }
  expr::KeyedAsset texts;
  for (const Field& keyed : entry.entries()) texts[keyed.key()] = text_of(keyed);
  assets[entry.key()] = std::move(texts);
}

Json read_input(const Field& field) { return field.node() ? field.node()->to_json() : Json::object(); }

class SuiteReader {
 public:
  explicit SuiteReader(const plan::Plan& plan)
      : plan_(plan), item_steps_(plan, false), all_steps_(plan, true) {}

  Suite read(const Field& root) && {
    root.allow({"workflow", "assets", "cases"});
    root["workflow"].text();
    suite_.assets = read_assets(root["assets"]);
    const Field listed = root.require("cases", "[{ name: a first case, input: {} }]");
    const std::vector<Field> cases = listed.elements();
    if (listed && listed.node()->is_sequence() && (cases.empty() || cases.size() > max_cases)) {
      listed.expect(fmt::format("a list of 1 to {} cases", max_cases));
      return {};
    }
    for (const Field& field : cases) suite_.cases.push_back(read_case(field));
    if (item_count_ > max_items) {
      listed.report_key("too_large", fmt::format("a test file has at most {} items; split it", max_items));
    }
    return std::move(suite_);
  }

 private:
  expr::Assets read_assets(const Field& field) const {
    expr::Assets assets;
    for (const Field& entry : field.entries()) {
      read_asset_entry(entry, assets);
      const auto declared = std::ranges::find(plan_.assets, entry.key(), &plan::AssetDeclaration::name);
      if (declared == plan_.assets.end() || declared->keyed == entry.node()->is_mapping()) continue;
      entry.expect(declared->keyed ? "keys with texts, as the workflow gives it a `key`"
                                   : "one text, as the workflow gives it no `key`");
    }
    return assets;
  }

  void require_assets(const Field& field, const Case& test) {
    for (const plan::AssetDeclaration& asset : plan_.assets) {
      if (test.assets.contains(asset.name) || suite_.assets.contains(asset.name)) continue;
      if (!missed_assets_.insert(asset.name).second) continue;
      field.report(
          "missing_assets",
          fmt::format("the workflow needs the asset `{0}`; add `assets: {{ {0}: {1} }}` to the file or "
                      "the case",
                      asset.name, asset.keyed ? "{ some_key: Some text }" : "Some text"));
    }
  }

  Case read_case(const Field& field) {
    if (!field) field.expect("a case with a `name`");
    field.allow({"name", "assets", "input", "items", "nodes", "expect"});
    Case test{.name = field["name"].text().value_or(""),
              .assets = read_assets(field["assets"]),
              .is_whole_set = field["items"].node() != nullptr};
    if (field && field.require("name", "a late parcel") && !names_.insert(test.name).second) {
      field["name"].report("duplicate_case", "an earlier case has this name; give each its own");
    }
    require_assets(field, test);
    if (test.is_whole_set && field["input"]) {
      field["input"].report_key("bad_value", "give `input` or `items`, not both");
    }
    if (test.is_whole_set) {
      test.items = read_items(field["items"]);
    } else {
      test.items.push_back({.custom_id = "1", .input = read_input(field["input"])});
    }
    item_count_ += test.items.size();

    const StepNames& names = test.is_whole_set ? all_steps_ : item_steps_;
    test.scripts = read_scripts(field["nodes"], names);
    test.expect = read_expectation(field["expect"], names);
    if (!field["expect"] && !any_item_expects(field["items"]))
      test.expect.status = core::RunStatus::succeeded;
    return test;
  }

  static bool is_long_form(const Field& item) { return item["input"].node() != nullptr; }

  static bool any_item_expects(const Field& items) {
    return items && items.node()->is_sequence() &&
           std::ranges::any_of(items.elements(),
                               [](const Field& item) { return is_long_form(item) && item["expect"]; });
  }

  std::vector<TestItem> read_items(const Field& field) const {
    if (field.node()->elements.empty()) {
      field.expect("a list of at least one input");
      return {};
    }
    std::vector<TestItem> items;
    std::set<std::string> ids{std::string(core::set_run_custom_id)};
    for (const Field& element : field.elements()) {
      items.push_back(read_item(element, std::to_string(items.size() + 1)));
      if (ids.insert(items.back().custom_id).second) continue;
      element.report("duplicate_custom_id", fmt::format("the id `{}` is taken; give each item its own",
                                                        excerpt(items.back().custom_id)));
    }
    return items;
  }

  TestItem read_item(const Field& field, std::string number) const {
    if (!is_long_form(field)) return {.custom_id = std::move(number), .input = read_input(field)};
    field.allow({"custom_id", "input", "nodes", "expect"});
    return {.custom_id = field["custom_id"].text().value_or(number),
            .input = read_input(field["input"]),
            .scripts = read_scripts(field["nodes"], item_steps_),
            .expect = read_expectation(field["expect"], item_steps_)};
  }

  const plan::Plan& plan_;
  StepNames item_steps_;
  StepNames all_steps_;
  Suite suite_;
  std::set<std::string> names_;
  std::set<std::string> missed_assets_;
  std::size_t item_count_ = 0;
};

}  // namespace

StepNames::StepNames(const plan::Plan& plan, bool with_set_steps)
    : plan_(plan), with_set_steps_(with_set_steps) {
  for (const plan::Step& step : plan.steps) keys_.push_back(step.key);
}

std::optional<int> StepNames::of_key(const Field& entry) const {
  return within_reach(entry.key_choice(keys_, "unknown_node"), entry);
}

std::optional<int> StepNames::of_value(const Field& element) const {
  return within_reach(element.choice(keys_, "unknown_node"), element);
}

std::optional<int> StepNames::within_reach(std::optional<std::size_t> index, const Field& field) const {
  if (!index) return std::nullopt;
  if (plan_.steps[*index].is_helper) {
    field.report_key(
        "bad_value",
        fmt::format("`{}` only serves a shortcut; script what that learns, with `learned`", keys_[*index]));
    return std::nullopt;
  }
  if (with_set_steps_ || !plan_.steps[*index].set_scope) return static_cast<int>(*index);
  field.report_key(
      "bad_value",
      fmt::format("`{}` is a set step; name it in a case that has `items`, beside them", keys_[*index]));
  return std::nullopt;
}

expr::Assets Suite::assets_for(const Case& test) const {
  expr::Assets merged = test.assets;
  merged.insert(assets.begin(), assets.end());
  return merged;
}

std::expected<Suite, compiler::Findings> read_suite(std::string_view source, const plan::Plan& plan) {
  compiler::Findings findings;
  const yaml::Document document = yaml::parse(source);
  Suite suite = SuiteReader(plan).read(Field::root(document, findings));
  if (findings.empty()) return suite;
  config::sort_by_position(findings);
  return std::unexpected(std::move(findings));
}

}  // namespace otium::testing
