#include "plan/result_rows.h"

#include <algorithm>
#include <utility>

namespace otium::plan {
namespace {

// An item's results, in which the outputs of the steps of `rows_from` are one element at a time.
class RowMaker {
 public:
  RowMaker(const ResultShape& shape, const Json& input, std::vector<StepResult> results)
      : shape_(shape), input_(input), results_(std::move(results)) {
    for (const int step : shape.rows_from) lists_.push_back(std::exchange(output_of(step), {}));
  }

  std::size_t longest_list() const {
    std::size_t longest = 0;
    for (const Json& list : lists_) longest = std::max(longest, list.elements().size());
    return longest;
  }

  void move_to(std::optional<std::size_t> element) {
    element_ = element;
    for (std::size_t list = 0; list < lists_.size(); ++list)
      output_of(shape_.rows_from[list]) = element ? lists_[list].at(*element) : Json();
  }

  // A step that has no output reads as null here, so that `!=` and `||` can still keep the row.
  bool is_wanted() const {
    expr::MissingValue ignored;
    return !shape_.where || expr::holds(*shape_.where, scope(), ignored);
  }

  ResultRow row() {
    ResultRow made{element_};
    for (const int step : shape_.rows_from) made.outputs.push_back(output_of(step));
    for (const ResultShape::Column& column : shape_.columns) {
      expr::MissingValue missing;
      Json cell = expr::fill(column.value, scope(), missing);
      made.cells.push_back(missing ? Json() : std::move(cell));
    }
    return made;
  }

 private:
  Json& output_of(int step) { return results_[static_cast<std::size_t>(step)].output; }

  expr::Scope scope() const {
    static const expr::Assets none;
    return {input_, results_, none, nullptr, static_cast<int>(element_.value_or(0))};
  }

  const ResultShape& shape_;
  const Json& input_;
  std::vector<StepResult> results_;
  Json::Array lists_;
  std::optional<std::size_t> element_;
};

}  // namespace

std::vector<ResultRow> rows_of_item(const ResultShape& shape, const Json& input,
                                    std::vector<StepResult> results, bool has_failed) {
  RowMaker maker(shape, input, std::move(results));
  std::vector<ResultRow> rows;
  for (std::size_t element = 0; element < maker.longest_list(); ++element) {
    maker.move_to(element);
    if (maker.is_wanted()) rows.push_back(maker.row());
  }
  maker.move_to(std::nullopt);
  if (rows.empty() && (has_failed || (shape.rows_from.empty() && maker.is_wanted())))
    rows.push_back(maker.row());
  return rows;
}

}  // namespace otium::plan
