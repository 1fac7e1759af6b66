#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "compiler/mapping.h"
#include "compiler/paths/value_type.h"
#include "compiler/reporter.h"
#include "compiler/schemas.h"
#include "plan/catalog.h"
#include "plan/logic.h"
#include "plan/plan.h"
#include "plan/result_rows.h"

// A workflow on its way from document to plan. Steps are numbered as written until `order_steps`.
namespace otium::compiler {

inline constexpr std::size_t max_steps = 256;
inline constexpr std::int64_t max_estimated_tokens = 100'000'000;

struct DeclaredAsset {
  std::optional<bool> is_keyed;  // unknown when its declaration has a mistake
  bool fails_on_miss = false;
};

struct PartialStep {
  const yaml::Entry& source;
  Mapping fields;
  std::optional<Mapping> call;  // its `tool` or `external`
  plan::Step step;
  plan::Logic logic;
  bool is_scope_known = true;
  bool is_output_known = true;  // its validators have no mistake

  ValueType answer;  // the type of the output of one task
  std::vector<const yaml::Node*>
      validator_conditions;          // the `that` of each `expr` validator, read once types are known
  std::optional<plan::Reuse> reuse;  // as written
  std::optional<std::int64_t> tokens_in;
  std::optional<std::int64_t> tokens_out;
  std::string embed_product;  // these two of its shortcut
  std::string draft_product;
  std::map<std::size_t, Place> edges;  // the steps that it reads or follows, and where it first does

  ValueType output() const;
};

struct PartialPlan {
  Reporter& reporter;
  const plan::Catalog* catalog;
  Schemas schemas{reporter};
  plan::Plan plan;

  ValueType input;
  std::map<std::string, DeclaredAsset, std::less<>> assets;
  bool are_assets_known = true;
  std::optional<std::string> tool_endpoint;  // empty when it has a mistake

  std::vector<PartialStep> steps;
  std::map<std::string, std::size_t, std::less<>> step_numbers;
  std::optional<plan::ResultShape> result;
};

// The passes, in the order in which they run. Each goes on after a mistake, so that all are reported at once.
// `outline_steps` reads what other steps can know of a step, such as its key and the type of its output.
// `read_logic` and `read_result` then read the parts with paths, which may refer to any step. `add_helpers`
// makes steps of the `embed` and `draft` of shortcuts.
void read_declarations(PartialPlan& partial, const Mapping& workflow);
void outline_steps(PartialPlan& partial, const Mapping& workflow);
void read_logic(PartialPlan& partial, PartialStep& step);
void read_result(PartialPlan& partial, const Mapping& workflow);
void add_helpers(PartialPlan& partial);
std::vector<std::size_t> order_steps(PartialPlan& partial);

// Requires that the passes have reported no error.
plan::Plan assemble(PartialPlan& partial, const std::vector<std::size_t>& order);

// Parts of `outline_steps`.
void read_output(PartialPlan& partial, PartialStep& step);
void outline_repeat(Reporter& reporter, PartialStep& step);
std::string read_product(const PartialPlan& partial, const Mapping& holder);

// Parts of `read_logic`. The first gives the type of `each`, if the step has one. The second requires the
// step's request.
struct Site;
std::optional<ValueType> read_repeat(const Site& site);
void read_shortcut(const Site& site);

// The schema that a model step asks its server for, if any.
std::optional<Json> response_schema_of(const PartialStep& step);

}  // namespace otium::compiler
