#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/file.h"
#include "eval/report.h"
#include "plan/plan.h"

namespace otium::cli {

// The items of an evaluation as one workflow reads them, with their labels.
class LabelledRows {
 public:
  struct Row {
    tables::Item item;
    std::vector<std::string> labels;  // by question; empty for one without a column
  };

  // Keeps the labels out of the prompts, and warns where the workflow asks for them. `copy` has the content
  // of the file called `name`.
  static Result<LabelledRows> read(const Arguments& arguments, File& copy, const std::string& name,
                                   const plan::Plan& plan, const std::string& workflow_path,
                                   std::span<const eval::Question> questions);

  Spool& spool() { return spool_; }
  Result<> for_each(const std::function<Result<>(Row)>& visit);

 private:
  explicit LabelledRows(Spool spool) : spool_(std::move(spool)) {}

  Spool spool_;
  std::vector<std::optional<std::size_t>> columns_;  // by question
};

}  // namespace otium::cli
