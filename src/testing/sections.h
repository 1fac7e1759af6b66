#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/field.h"
#include "testing/suite.h"

// The readers of a case's `nodes` and `expect`.
namespace otium::testing {

using config::Field;

// The steps that a part of a test file may name.
class StepNames {
 public:
  StepNames(const plan::Plan& plan, bool with_set_steps);

  // Both return the index of the named step. They report a name that is unknown or not allowed here.
  std::optional<int> of_key(const Field& entry) const;
  std::optional<int> of_value(const Field& element) const;

  const plan::Plan& plan() const { return plan_; }
  const plan::Step& step(int index) const { return plan_.steps[static_cast<std::size_t>(index)]; }

 private:
  std::optional<int> within_reach(std::optional<std::size_t> index, const Field& field) const;

  const plan::Plan& plan_;
  std::vector<std::string> keys_;
  bool with_set_steps_;
};

Scripts read_scripts(const Field& nodes, const StepNames& names);
Expectation read_expectation(const Field& expect, const StepNames& names);

}  // namespace otium::testing
