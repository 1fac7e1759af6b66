#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/advice/pitfalls.h"
#include "compiler/passes.h"
#include "compiler/paths/binder.h"
#include "estimate/tokens.h"

// The keys that give a step many tasks: `for_each`, `samples` and `reduce`.
namespace otium::compiler {
namespace {

using plan::Repeat;

constexpr std::int64_t max_samples = 10'000;
constexpr std::int64_t max_piece_tokens = 4'000'000;

ValueType any_number() { return ValueType::of(Json::Type::number); }

// Why the step cannot take the key that repeats it, if it cannot.
std::optional<std::string> find_misfit(const plan::Step& step, std::string_view key) {
  if (step.kind == plan::StepKind::external)
    return fmt::format("an external step takes no '{}'; put the whole list in its request", key);
  if (step.repeat == Repeat::samples && (step.kind == plan::StepKind::value || step.is_embedding()))
    return "this step always gives the same output, so it takes no 'samples'; remove it";
  if (step.repeat == Repeat::reduce && step.is_embedding())
    return "vectors cannot be merged by embedding them, so this step takes no 'reduce'; use 'for_each'";
  return std::nullopt;
}

// Reads `in`, and gives the type of an element.
ValueType read_list_path(const Site& site, const Mapping& fields, plan::List& list) {
  fields.require("in", "PATH");
  const yaml::Node* node = fields.scalar("in", "a path, such as input.items");
  if (!node) return {};
  const Binder binder(site, *node);
  expr::Parsed<expr::Path> path = expr::parse_path(node->text);
  if (!path) {
    binder.error(path.error());
    return {};
  }
  list.path = *std::move(path);
  const ValueType type = binder.bind_value(list.path);
  const bool splits = fields.find("split") != nullptr;
  if (type.may_be(splits ? Json::Type::string : Json::Type::array))
    return splits ? ValueType::of(Json::Type::string) : type.element();
  const bool is_for_each = site.step.step.repeat == Repeat::for_each;
  const std::string_view remedy =
      splits         ? "split cuts a text, so name one, or remove 'split'"
      : !is_for_each ? "reduce goes over a list, so name a field that is one"
      : type.may_be(Json::Type::string)
          ? "for_each goes over a list, so name one, or cut the text with split: { tokens: N }"
          : "for_each goes over a list, so name a field that is one";
  binder.type_mismatch(list.path.offset(),
                       fmt::format("{} is {}; {}", excerpt(list.path.text()), type.describe(), remedy));
  return {};
}

std::optional<plan::PieceSize> read_split(const Mapping& for_each) {
  const std::optional<Mapping> fields = for_each.mapping("split", keys::split);
  if (!fields) return std::nullopt;
  fields->require("tokens", "1500, the most in a piece");
  const std::int64_t tokens = fields->integer("tokens", 1, max_piece_tokens).value_or(max_piece_tokens);
  const std::int64_t overlap = fields->integer("overlap", 0, tokens / 2).value_or(0);
  return plan::PieceSize{static_cast<std::size_t>(tokens * estimate::bytes_per_token),
                         static_cast<std::size_t>(overlap * estimate::bytes_per_token)};
}

ValueType read_for_each(const Site& site, const Mapping& fields) {
  plan::Step& step = site.step.step;
  plan::List& list = site.step.logic.list.emplace();
  const ValueType element = read_list_path(site, fields, list);
  fields.require("max", "N, the longest list to accept, which bounds the estimate");
  list.max = static_cast<std::size_t>(fields.integer("max", 1, plan::most_tasks).value_or(1));
  list.chunk = static_cast<std::size_t>(fields.integer("chunk", 1, plan::most_tasks).value_or(0));
  list.split = read_split(fields);
  step.leaves_out_failures = fields.choice("on_failure", keys::skip_or_fail) == "skip";
  step.max_tasks = static_cast<int>((list.max - 1) / std::max<std::size_t>(list.chunk, 1) + 1);
  step.typical_tasks = (step.max_tasks + 1) / 2;
  const ValueType value = fields.find("chunk") ? ValueType::list_of(element) : element;
  return ValueType::record(
      {{"value", fields.has_unread_parts() ? ValueType() : value}, {"index", any_number()}});
}

ValueType read_samples(const Site& site) {
  plan::Step& step = site.step.step;
  step.max_tasks = static_cast<int>(site.step.fields.integer("samples", 1, max_samples).value_or(1));
  step.typical_tasks = step.max_tasks;
  step.leaves_out_failures = true;
  const yaml::Node* body = site.step.fields.find("body");
  if (body && step.max_tasks > 1) warn_of_equal_samples(site.partial.reporter, *body);
  return ValueType::record({{"index", any_number()}});
}

// Reads `by`, and gives the type of a key.
ValueType read_group_key(const Site& site, const Mapping& fields, plan::List& list,
                         const ValueType& element) {
  const yaml::Node* node = fields.scalar("by", "a field of the elements, such as category");
  if (!node) return {};
  const Binder binder(site, *node);
  const expr::Parsed<expr::Path> path = expr::parse_path(node->text);
  if (!path) {
    binder.error(path.error());
    return {};
  }
  const std::string& start = path->segments.front().name;
  if (path->has_fallback() || !path->index.empty() || (start == "each" && path->segments.size() > 1)) {
    refuse_value(site.partial.reporter, *node, "'by'", "a field of the elements alone, such as category");
    return {};
  }
  list.group_by = path->segments;
  return binder.check_field_of(list.path, element, path->segments);
}

// Above level 0 the step reads its own outputs, so nothing is certain of what is in `each.value`.
ValueType read_reduce(const Site& site, const Mapping& fields) {
  plan::List& list = site.step.logic.list.emplace();
  const ValueType element = read_list_path(site, fields, list);
  fields.require("chunk", "40, the most elements in one call");
  list.chunk = static_cast<std::size_t>(fields.integer("chunk", 2, plan::most_tasks).value_or(2));
  list.max = list.chunk * plan::most_tasks;
  site.step.step.leaves_out_failures = fields.choice("on_failure", keys::skip_or_fail) == "skip";
  ValueType::Fields each{{"value", ValueType::list_of({})}, {"level", any_number()}};
  if (fields.find("by") || fields.has_unread_parts())
    each.emplace_back("key", read_group_key(site, fields, list, element));
  return ValueType::record(std::move(each));
}

}  // namespace

ValueType PartialStep::output() const {
  if (step.gives_list()) return ValueType::list_of(answer);
  if (step.repeat != Repeat::reduce) return answer;
  const yaml::Node& reduce = *fields.find("reduce");
  if (!reduce.is_mapping()) return {};
  if (!reduce.find("by")) return answer;
  return ValueType::list_of(ValueType::record({{"key", {}}, {"count", any_number()}, {"output", answer}}));
}

void outline_repeat(Reporter& reporter, PartialStep& step) {
  constexpr auto repeats = std::to_array<std::pair<std::string_view, Repeat>>(
      {{"for_each", Repeat::for_each}, {"samples", Repeat::samples}, {"reduce", Repeat::reduce}});
  std::string_view first;
  for (const auto& [key, repeat] : repeats) {
    if (!step.fields.find(key)) continue;
    const yaml::Node& place = step.fields.entry(key)->key;
    if (!first.empty()) {
      return reporter.error(
          place, "bad_step",
          fmt::format("a step repeats in one way, and this has '{}' and '{}'; make it two steps", first,
                      key));
    }
    first = key;
    step.step.repeat = repeat;
    if (auto misfit = find_misfit(step.step, key)) reporter.error(place, "unknown_key", *std::move(misfit));
  }
}

std::optional<ValueType> read_repeat(const Site& site) {
  const Mapping& step = site.step.fields;
  switch (site.step.step.repeat) {
    case Repeat::once: return std::nullopt;
    case Repeat::samples: return read_samples(site);
    case Repeat::for_each: return read_for_each(site, step.mapping("for_each", keys::for_each).value());
    case Repeat::reduce: break;
  }
  return read_reduce(site, step.mapping("reduce", keys::reduce).value());
}

}  // namespace otium::compiler
