#include "plan/evaluate.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/footprint.h"
#include "base/result.h"
#include "base/text.h"
#include "plan/logic.h"

namespace otium::plan {
namespace {

std::unexpected<Obstacle> stopped_by(Reason reason, std::string detail) {
  return std::unexpected(obstacle_for(reason, std::move(detail)));
}

std::string explain(const expr::MissingValue& missing, const expr::Scope& scope) {
  const expr::Path& path = *missing.path;
  switch (missing.reason) {
    case Reason::upstream_skipped:
      return fmt::format(
          "it needs {}, which {}", path.text(2),
          scope.steps[path.step].status == StepStatus::failed ? "is optional and failed" : "was skipped");
    case Reason::upstream_failed: return fmt::format("it depends on {}, which did not succeed", path.text(2));
    case Reason::missing_binding: return fmt::format("{} has no value", path.text());
    default: return fmt::format("{} has no text for {}", path.text(2), path.index.front().text());
  }
}

std::unexpected<Obstacle> stopped_by(const expr::MissingValue& missing, const expr::Scope& scope) {
  return stopped_by(missing.reason, explain(missing, scope));
}

// False when the step's condition is.
bool passes_conditions(const Logic& logic, const expr::Scope& scope, expr::MissingValue& missing) {
  if (logic.when && !expr::holds(*logic.when, scope, missing) && !missing) return false;
  for (const expr::Path& followed : logic.after) {
    if (scope.steps[followed.step].disposition() == Disposition::degraded) {
      missing.note(Reason::upstream_failed, &followed);
    }
  }
  for (const expr::Path& read : logic.judged_against) {
    missing.note(expr::blocks_readers(scope.steps[read.step]), &read);
  }
  return true;
}

Obstacle false_condition() { return obstacle_for(Reason::guard_false, "its condition is false"); }

// Walks a step's request as `fill` would, without building it. It finds any missing value, and measures the
// whole and the fixed start of its messages, which ends at the first value that is neither an asset nor its
// key.
class Inspection {
 public:
  Inspection(const Step& step, const expr::Scope& scope) : scope_(scope) {
    const expr::Template& request = step.logic->request;
    visit(request.text);
    for (const expr::Template& part : request.parts) {
      is_sharing_ = step.kind == StepKind::model && part.key == "messages";
      visit(part);
    }
  }

  std::expected<RequestShape, Obstacle> result() const {
    if (missing_) return stopped_by(missing_, scope_);
    if (bytes_ > max_request_bytes) {
      return stopped_by(
          Reason::context_overflow,
          fmt::format("its request would be larger than the limit of {}", format_bytes(max_request_bytes)));
    }
    return RequestShape{fixed_bytes_, bytes_};
  }

 private:
  void visit(const expr::Template& form) {
    if (form.when && !expr::holds(*form.when, scope_, missing_)) return;
    bytes_ += form.constant.text().size();
    visit(form.text);
    for (const expr::Template& part : form.parts) visit(part);
  }

  void visit(const expr::Text& text) {
    count(text.start.size());
    for (const expr::Binding& binding : text.bindings) {
      if (bytes_ > max_request_bytes) return;
      is_sharing_ = is_sharing_ && binding.is_shared;
      count(binding.path.is_asset_alone() ? visit_asset(binding.path) : visit_value(binding.path));
      count(binding.text_after.size());
    }
  }

  // These two return the length of the text.
  std::size_t visit_asset(const expr::Path& path) {
    const std::string* text = expr::find_asset_text(path, scope_, missing_);
    return text ? text->size() : 0;
  }

  // Past the fixed start an estimate will do.
  std::size_t visit_value(const expr::Path& path) {
    const Json* value = expr::find_value(path, scope_, scratch_, missing_);
    if (!value) return 0;
    if (value->is_string()) return value->text().size();
    return is_sharing_ ? value->dump().size() : footprint_of(*value);
  }

  void count(std::size_t bytes) {
    bytes_ += bytes;
    if (is_sharing_) fixed_bytes_ += bytes;
  }

  const expr::Scope& scope_;
  std::size_t fixed_bytes_ = 0;
  std::size_t bytes_ = 0;
  bool is_sharing_ = false;
  expr::MissingValue missing_;
  Json scratch_;
};

}  // namespace

std::expected<Elements, Obstacle> decide(const Step& step, const expr::Scope& scope) {
  if (!step.logic) return {};
  expr::MissingValue missing;
  if (!passes_conditions(*step.logic, scope, missing)) return std::unexpected(false_condition());
  auto elements = step.has_elements() ? find_elements(step, scope, missing) : Elements();
  if (missing) return stopped_by(missing, scope);
  return elements;
}

std::optional<Obstacle> check_conditions(const Step& step, const expr::Scope& scope) {
  expr::MissingValue missing;
  if (!passes_conditions(*step.logic, scope, missing)) return false_condition();
  if (missing) return stopped_by(missing, scope).error();
  return std::nullopt;
}

std::expected<RequestShape, Obstacle> inspect(const Step& step, const expr::Scope& scope) {
  if (!step.logic) return {};
  return Inspection(step, scope).result();
}

Json render(const Step& step, const expr::Scope& scope) {
  if (!step.logic) return scope.input;
  expr::MissingValue missing;
  Json request = expr::fill(step.logic->request, scope, missing);
  ensure(!missing, "a step is rendered only after it has passed inspection");
  return request;
}

std::string learned_text(const Step& step, const expr::Scope& scope) {
  expr::MissingValue left_out;
  return std::string(expr::fill(step.logic->learned_text.value(), scope, left_out).text());
}

}  // namespace otium::plan
