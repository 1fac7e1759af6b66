#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/obstacle.h"
#include "plan/plan.h"

// The elements of the list that a step goes over.
namespace otium::plan {

// Elements that were drawn from elsewhere. For a `reduce` each has a mark, as plan/lists/reduction.h says.
struct DrawnElements {
  Json::Array values;
  std::vector<std::uint64_t> marks;
};

// A whole list. It may refer to the scope in which it was found.
struct Elements {
  std::span<const Json> list;
  std::size_t chunk = 0;                       // as in List
  std::shared_ptr<const DrawnElements> drawn;  // owns `list`, unless the scope does

  // These count the tasks of a `for_each` or of `samples`, and give the `each.value` of one.
  std::size_t size() const { return count_chunks(list.size(), chunk); }
  Json operator[](std::size_t task) const;

  static constexpr std::size_t count_chunks(std::size_t length, std::size_t chunk) {
    return chunk == 0 ? length : (length + chunk - 1) / chunk;
  }
};

// Requires a step that has elements. A list that is absent is noted in `missing`, and is then empty.
std::expected<Elements, Obstacle> find_elements(const Step& step, const expr::Scope& scope,
                                                expr::MissingValue& missing);

// Adds the elements that one item gives to the list of a step that `lists_outputs_of` another. `row` is
// {custom_id, output}.
void draw_from_row(const Step& step, const Json& row, DrawnElements& drawn);

// Whether each item then gives just its row, so that the list is as long as the outputs are many.
bool lists_whole_rows(const Step& step);

// Why the step cannot go over a list of that length, if it cannot.
std::optional<Obstacle> check_length(const Step& step, std::size_t length);

}  // namespace otium::plan
