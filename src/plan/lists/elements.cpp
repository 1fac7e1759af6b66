#include "plan/lists/elements.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/result.h"
#include "plan/logic.h"

namespace otium::plan {
namespace {

// As in `set.nodes.KEY.outputs[*]`.
constexpr std::size_t segments_before_row = 5;

Elements owning(DrawnElements drawn, std::size_t chunk) {
  auto owner = std::make_shared<const DrawnElements>(std::move(drawn));
  return {owner->values, chunk, owner};
}

DrawnElements draw_from_rows(const Step& step, const expr::Scope& scope) {
  DrawnElements drawn;
  const Json& rows = scope.input["nodes"][step.logic->list->path.segments[2].name]["outputs"];
  for (const Json& row : rows.elements()) draw_from_row(step, row, drawn);
  return drawn;
}

// Outside a set's rows an element has no name, so its mark follows from its value.
DrawnElements draw_marked(const Json::Array& values) {
  DrawnElements drawn;
  for (const Json& value : values) {
    if (value.is_null()) continue;
    drawn.values.push_back(value);
    drawn.marks.push_back(stable_hash(value.dump()));
  }
  return drawn;
}

DrawnElements draw_pieces(std::string_view text, PieceSize size) {
  const std::vector<std::string_view> pieces = split_text(text, size);
  return {Json::Array(pieces.begin(), pieces.end())};
}

std::expected<Elements, Obstacle> find_any_length(const Step& step, const expr::Scope& scope,
                                                  expr::MissingValue& missing) {
  const List& list = step.logic->list.value();
  if (step.lists_outputs_of) return owning(draw_from_rows(step, scope), list.chunk);
  Json scratch;
  const Json* value = expr::find_value(list.path, scope, scratch, missing);
  if (!value) return {};
  if (list.split ? !value->is_string() : !value->is_array()) {
    return std::unexpected(
        obstacle_for(Reason::missing_binding,
                     fmt::format("{} is not a {}", list.path.text(), list.split ? "text" : "list")));
  }
  if (list.split) return owning(draw_pieces(value->text(), *list.split), list.chunk);
  if (step.repeat == Repeat::reduce) return owning(draw_marked(value->elements()), list.chunk);
  return value == &scratch ? owning({value->elements()}, list.chunk)
                           : Elements{value->elements(), list.chunk};
}

}  // namespace

Json Elements::operator[](std::size_t task) const {
  if (chunk == 0) return list[task];
  const std::span<const Json> part = list.subspan(task * chunk, std::min(chunk, list.size() - task * chunk));
  return Json::Array(part.begin(), part.end());
}

std::expected<Elements, Obstacle> find_elements(const Step& step, const expr::Scope& scope,
                                                expr::MissingValue& missing) {
  if (step.repeat == Repeat::samples)
    return owning({Json::Array(static_cast<std::size_t>(step.max_tasks))}, 0);
  Elements elements = TRY(find_any_length(step, scope, missing));
  if (auto obstacle = check_length(step, elements.list.size())) return std::unexpected(*std::move(obstacle));
  return elements;
}

void draw_from_row(const Step& step, const Json& row, DrawnElements& drawn) {
  const std::span<const expr::Segment> segments = step.logic->list->path.segments;
  const auto before = std::ssize(drawn.values);
  expr::collect_from(row, segments.subspan(std::min(segments_before_row, segments.size())), drawn.values);
  if (step.repeat != Repeat::reduce) return;
  drawn.values.erase(std::remove(drawn.values.begin() + before, drawn.values.end(), Json()),
                     drawn.values.end());
  for (std::uint64_t position = 0; drawn.marks.size() < drawn.values.size(); ++position)
    drawn.marks.push_back(stable_hash(row["custom_id"].text(), position));
}

bool lists_whole_rows(const Step& step) {
  return step.logic->list->path.segments.size() <= segments_before_row;
}

std::optional<Obstacle> check_length(const Step& step, std::size_t length) {
  const List& list = step.logic->list.value();
  if (length <= list.max) return std::nullopt;
  const std::string has =
      fmt::format("{} has {} {}", list.path.text(), length, list.split ? "pieces" : "elements");
  return obstacle_for(
      Reason::too_many_elements,
      step.repeat == Repeat::reduce
          ? fmt::format("{}, which would take more than {} calls; raise reduce.chunk", has, most_tasks)
          : fmt::format("{}, and for_each.max is {}", has, list.max));
}

}  // namespace otium::plan
