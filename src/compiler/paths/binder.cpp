#include "compiler/paths/binder.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::compiler {
namespace {

using expr::Root;

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

std::string shown(const expr::Path& path, std::size_t length) { return excerpt(path.text(length)); }

bool has_field(const ValueType& type, const std::string& name) {
  const auto fields = type.field_names();
  return fields && std::ranges::contains(*fields, name);
}

// Names from other languages, each with the name to suggest in its place.
constexpr auto foreign_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"steps", "nodes"},
    {"item", "input"},
    {"row", "input"},
    {"true", "true"},
    {"false", "false"},
    {"null", "null"},
    {"none", "null"},
    {"nil", "null"},
});

std::string_view advice_on_descent(const expr::Path& path, std::size_t at, const ValueType& type) {
  if (path.segments[at].name == "length") return "in a condition, write size(PATH)";
  if (type.may_be(Json::Type::array)) return "pick an element first, as in [0], or take them all with [*]";
  if (type.may_be(Json::Type::object)) return "name a field";
  const bool is_answer = path.segments[at - 1].name == "output" && type.may_be(Json::Type::string);
  return is_answer ? "give that step a json_schema validator, or read it whole" : "read it whole";
}

std::string advice_on_root(const Site& site, const std::string& word) {
  const std::vector<std::string> roots{"input", "nodes", "assets", "each", "set", "output"};
  if (site.partial.step_numbers.contains(word)) return fmt::format("did you mean 'nodes.{}.output'?", word);
  if (site.partial.assets.contains(word)) return fmt::format("did you mean 'assets.{}'?", excerpt(word));
  if (has_field(site.partial.input, word)) return fmt::format("did you mean 'input.{}'?", excerpt(word));
  if (site.each && word == "item") return "did you mean 'each.value'?";
  for (const auto& [foreign, ours] : foreign_names) {
    if (to_lower(word) == foreign) return fmt::format("did you mean '{}'?", ours);
  }
  if (word.starts_with("“") || word.starts_with("‘")) return "write a string in straight quotes";
  if (const auto meant = near_miss(word, roots)) return fmt::format("did you mean '{}'?", *meant);
  return "put a string in quotes, or start a path with input, nodes, assets, each or set";
}

}  // namespace

void Binder::error(std::size_t offset, std::string code, std::string message) const {
  site_.partial.reporter.error({scalar_, offset}, std::move(code), std::move(message));
}

void Binder::error(const expr::SyntaxError& problem) const {
  error(problem.offset, problem.is_about_index ? "bad_index" : "syntax", problem.message);
}

void Binder::type_mismatch(std::size_t offset, std::string message) const {
  site_.partial.reporter.error_if_new({scalar_, offset}, "type_mismatch", std::move(message));
}

std::nullopt_t Binder::out_of_scope(std::size_t offset, std::string message) const {
  error(offset, "bad_scope", std::move(message));
  return std::nullopt;
}

ValueType Binder::bind(expr::Path& path) const {
  if (reporter().is_full()) return {};
  const std::optional<BoundRoot> bound = bind_root(path);
  if (!bound) return {};
  if (bound->root != Root::asset && !path.index.empty()) {
    error(
        path.index.front().offset(), "bad_index",
        R"(only a keyed asset takes a path in brackets; write a position such as [0], or a ["name"] in quotes)");
    return {};
  }
  path.root = bound->root;
  path.root_length = bound->is_member ? 1 : bound->length;
  return descend(path, bound->length, bound->type);
}

ValueType Binder::bind_value(expr::Path& path) const {
  const ValueType type = bind(path);
  if (path.root == Root::input && names_file(path) && path.segments.size() == 2)
    expect_field(path, 2, type.field_names().value());
  for (expr::Path& alternative : path.alternatives) bind_value(alternative);
  return path.has_fallback() ? ValueType() : type;
}

ValueType Binder::check_field_of(expr::Path list, const ValueType& element,
                                 const std::vector<expr::Segment>& fields) const {
  if (list.segments.empty()) return {};
  if (std::ranges::none_of(list.segments, &expr::Segment::is_every))
    list.segments.push_back({.is_every = true});
  const std::size_t from = list.segments.size();
  list.segments.insert(list.segments.end(), fields.begin(), fields.end());
  return descend(list, from, element);
}

std::optional<Binder::BoundRoot> Binder::bind_root(expr::Path& path) const {
  const std::string& word = path.segments[0].name;
  if (word == "nodes") return bind_step(path);
  if (word == "assets") return bind_asset(path);
  if (word == "set") return bind_set(path);
  if (word == "each") return bind_each(path);
  if (word == "input") return bind_input(path);
  if (word == "output") {
    if (site_.judges_answer) return BoundRoot{Root::answer, 1, site_.step.answer};
    return out_of_scope(path.offset(), "only an expr validator reads 'output'; write nodes.KEY.output");
  }
  error(path.offset(), "unknown_name",
        fmt::format("{} names nothing; {}", in_quotes(word), advice_on_root(site_, word)));
  return std::nullopt;
}

bool Binder::names_file(const expr::Path& path) const {
  return path.segments.size() > 1 && path.segments[0].name == "input" &&
         std::ranges::contains(site_.partial.plan.files, path.segments[1].name, &plan::FileProperty::name);
}

std::optional<Binder::BoundRoot> Binder::bind_input(const expr::Path& path) const {
  if (is_set_step()) {
    return out_of_scope(path.offset(),
                        "a set step has no input; read set.total, set.succeeded or set.nodes.KEY.outputs");
  }
  if (!names_file(path)) return BoundRoot{Root::input, 1, site_.partial.input};
  const ValueType text = ValueType::of(Json::Type::string);
  return BoundRoot{Root::input, 2, ValueType::record({{"name", text}, {"text", text}, {"url", text}}), true};
}

bool Binder::expect_field(const expr::Path& path, std::size_t at,
                          const std::vector<std::string>& names) const {
  if (at == path.segments.size()) {
    error(path.offset(), "unknown_field",
          fmt::format("{} is not a value; go on with {}", shown(path, at), alternatives(names)));
    return false;
  }
  const expr::Segment& field = path.segments[at];
  if (!field.enters_list() && std::ranges::contains(names, field.name)) return true;
  error(field.offset, "unknown_field", describe_unknown_field(path, at, names));
  return false;
}

std::string Binder::describe_unknown_field(const expr::Path& path, std::size_t at,
                                           const std::vector<std::string>& names) const {
  const expr::Segment& field = path.segments[at];
  const std::string name = field.is_every   ? "*"
                           : field.position ? std::to_string(*field.position)
                                            : field.name;
  return fmt::format("{} has no field {}; {}", shown(path, at), in_quotes(name),
                     reporter().advice(name, names, "list it under the schema's 'properties'"));
}

// The type at the end of the path, given the type at segment `from`. After a mistake it is any value.
ValueType Binder::descend(const expr::Path& path, std::size_t from, ValueType type) const {
  bool is_list = false;
  for (std::size_t at = from; at < path.segments.size(); ++at) {
    const expr::Segment& segment = path.segments[at];
    if (!type.may_be(segment.enters_list() ? Json::Type::array : Json::Type::object)) {
      type_mismatch(segment.offset,
                    fmt::format("{} is {}, so it has no {}; {}", shown(path, at), type.describe(),
                                segment.enters_list() ? "elements" : "field " + in_quotes(segment.name),
                                advice_on_descent(path, at, type)));
      return {};
    }
    if (!segment.enters_list() && !type.may_have(segment.name)) {
      const std::vector<std::string> names = type.field_names().value_or(std::vector<std::string>());
      site_.partial.reporter.error_if_new({scalar_, segment.offset}, "unknown_field",
                                          describe_unknown_field(path, at, names));
      return {};
    }
    type = segment.enters_list() ? type.element(segment.position) : type.field(segment.name);
    is_list |= segment.is_every;
  }
  return is_list ? ValueType::list_of(type) : type;
}

std::optional<std::size_t> Binder::find_step(const expr::Segment& segment) const {
  const auto& numbers = site_.partial.step_numbers;
  if (const auto found = numbers.find(segment.name); found != numbers.end()) return found->second;
  std::vector<std::string> others = keys_of(numbers);
  std::erase(others, site_.step.step.key);
  error(segment.offset, "unknown_node",
        fmt::format("there is no step {}; {}", in_quotes(segment.name),
                    reporter().advice(segment.name, others, "add it under 'nodes'")));
  return std::nullopt;
}

bool Binder::depend_on(std::size_t number, std::size_t offset) const {
  const plan::Step& other = site_.partial.steps[number].step;
  if (other.set_scope && is_item_step()) {
    out_of_scope(offset, fmt::format("{} runs once every item has ended, so {}", in_quotes(other.key),
                                     site_.result ? "it is in no item's row; name an item's step"
                                                  : "an item's step cannot wait for it; give this step "
                                                    "scope: set too"));
    return false;
  }
  site_.step.edges.try_emplace(number, scalar_, offset);
  return true;
}

std::optional<Binder::BoundRoot> Binder::bind_step(expr::Path& path) const {
  if (path.segments.size() == 1) {
    expect_field(path, 1, {"KEY.output", "KEY.status"});
    return std::nullopt;
  }
  const expr::Segment& key = path.segments[1];
  const std::optional<std::size_t> number = find_step(key);
  if (!number) return std::nullopt;
  const PartialStep& other = site_.partial.steps[*number];
  if (is_set_step() && other.is_scope_known && !other.step.set_scope) {
    return out_of_scope(key.offset, fmt::format("{} runs for each item, and this step once for the set; "
                                                "read set.nodes.{}.outputs",
                                                in_quotes(key.name), excerpt(key.name)));
  }
  const std::vector<std::string> parts{"output", "status"};
  if (path.segments.size() > 2 && !near_miss(path.segments[2].name, parts) &&
      has_field(other.output(), path.segments[2].name)) {
    error(path.segments[2].offset, "unknown_field",
          fmt::format("{0} has no field {1}; did you mean '{0}.output.{2}'?", shown(path, 2),
                      in_quotes(path.segments[2].name), excerpt(path.segments[2].name)));
    return std::nullopt;
  }
  if (!expect_field(path, 2, parts) || !depend_on(*number, key.offset)) return std::nullopt;
  path.step = *number;
  const bool is_one_element = site_.result && std::ranges::contains(site_.result->rows_from, *number);
  if (path.segments[2].name == "output")
    return BoundRoot{Root::step_output, 3, is_one_element ? other.output().element() : other.output()};
  static const ValueType status = ValueType::one_of({"succeeded", "failed", "skipped", "cancelled"});
  return BoundRoot{Root::step_status, 3, status};
}

std::optional<Binder::BoundRoot> Binder::bind_set(const expr::Path& path) const {
  if (site_.result) return out_of_scope(path.offset(), "a row is made of one item; read input or nodes");
  if (is_item_step())
    return out_of_scope(path.offset(), "only a set step reads 'set'; give this step scope: set");
  if (!expect_field(path, 1, {"total", "succeeded", "nodes"})) return std::nullopt;
  if (path.segments[1].name != "nodes")
    return BoundRoot{Root::input, 2, ValueType::of(Json::Type::number), true};
  if (path.segments.size() == 2) {
    expect_field(path, 2, {"KEY.outputs"});
    return std::nullopt;
  }
  const expr::Segment& key = path.segments[2];
  const std::optional<std::size_t> number = find_step(key);
  if (!number) return std::nullopt;
  const PartialStep& other = site_.partial.steps[*number];
  if (other.step.set_scope) {
    return out_of_scope(key.offset, fmt::format("{} runs once for the set; read nodes.{}.output",
                                                in_quotes(key.name), excerpt(key.name)));
  }
  if (!expect_field(path, 3, {"outputs"}) || !depend_on(*number, key.offset)) return std::nullopt;
  const auto row =
      ValueType::record({{"custom_id", ValueType::of(Json::Type::string)}, {"output", other.output()}});
  return BoundRoot{Root::input, 4, ValueType::list_of(row), true};
}

std::optional<Binder::BoundRoot> Binder::bind_each(const expr::Path& path) const {
  if (!site_.each) {
    if (site_.step.fields.has_unread_parts()) return std::nullopt;
    if (site_.result) return out_of_scope(path.offset(), "a row has an each.index only with 'rows_from'");
    return out_of_scope(path.offset(),
                        site_.step.step.has_elements()
                            ? "this is decided once for the whole step, so it cannot read 'each'"
                            : "only a step with for_each reads 'each'; add for_each: { in: PATH, max: N }");
  }
  if (!expect_field(path, 1, site_.each->field_names().value())) return std::nullopt;
  const std::string& name = path.segments[1].name;
  return BoundRoot{name == "index" ? Root::each_index : Root::each_value, 2, site_.each->field(name),
                   site_.step.step.repeat == plan::Repeat::reduce};
}

const DeclaredAsset* Binder::find_asset(const expr::Path& path) const {
  const auto& assets = site_.partial.assets;
  if (!site_.partial.are_assets_known) return nullptr;
  if (site_.result) {
    out_of_scope(path.offset(), "a row reads no assets; put the text in a value step, and read that");
    return nullptr;
  }
  if (path.segments.size() == 1) {
    expect_field(path, 1, {"an asset's name"});
    return nullptr;
  }
  const expr::Segment& name = path.segments[1];
  const auto found = assets.find(name.name);
  if (found == assets.end()) {
    const auto meant = near_miss(name.name, keys_of(assets));
    error(name.offset, "unknown_asset",
          fmt::format("there is no asset {}; {}", in_quotes(name.name),
                      meant ? "did you mean " + in_quotes(*meant) + "?" : "declare it under 'assets'"));
    return nullptr;
  }
  if (found->second.is_keyed == true && is_set_step()) {
    out_of_scope(name.offset, "a set step reads unkeyed assets only; pick the text in an item's step");
    return nullptr;
  }
  return found->second.is_keyed ? &found->second : nullptr;
}

bool Binder::bind_index(expr::Path& index) const {
  if (index.segments[0].name == "assets") {
    error(index.offset(), "bad_index",
          "an asset cannot pick a key; write a path to the input or a step's output");
    return false;
  }
  const ValueType type = bind(index);
  if (!type.may_be(Json::Type::string) && !type.may_be(Json::Type::number) &&
      !type.may_be(Json::Type::boolean)) {
    type_mismatch(index.offset(),
                  fmt::format("{} is {}, which cannot be a key; name a string or a number in it",
                              excerpt(index.text()), type.describe()));
  }
  return index.root != Root::unbound;
}

std::optional<Binder::BoundRoot> Binder::bind_asset(expr::Path& path) const {
  const DeclaredAsset* asset = find_asset(path);
  if (!asset) return std::nullopt;
  const std::string name = shown(path, 2);
  const bool has_fields = path.segments.size() > 2;
  if (asset->is_keyed == false && (has_fields || !path.index.empty())) {
    error(has_fields ? path.segments[2].offset : path.index[0].offset(), "asset_not_keyed",
          fmt::format("{0} is one text; write {0} alone, or declare it with a 'key'", name));
    return std::nullopt;
  }
  if (asset->is_keyed == true && (has_fields || path.index.empty())) {
    error(path.segments[has_fields ? 2 : 1].offset, "asset_needs_key",
          fmt::format("{0} has a text for each key; pick one with a path, as in {0}[input.field]", name));
    return std::nullopt;
  }
  if (!path.index.empty() && !bind_index(path.index[0])) return std::nullopt;
  path.fails_on_miss = asset->fails_on_miss;
  return BoundRoot{Root::asset, 2, ValueType::of(Json::Type::string)};
}

void Binder::bind_keys_of(expr::Path& asset) const {
  const DeclaredAsset* declared = find_asset(asset);
  if (!declared) return;
  if (declared->is_keyed == false) {
    error(asset.segments[1].offset, "asset_not_keyed",
          fmt::format("{} is one text, so it has no keys; declare it with a 'key'", shown(asset, 2)));
    return;
  }
  asset.root = Root::asset;
  asset.root_length = 2;
}

}  // namespace otium::compiler
