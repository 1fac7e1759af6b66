#include "engine/fallbacks/request_fallbacks.h"

#include <algorithm>

#include <fmt/core.h>

#include "backend/schema_forms.h"
#include "base/crypto.h"
#include "base/log.h"
#include "plan/logic.h"

namespace otium::engine {
namespace {

using backend::OptionalParameter;
using backend::to_index;

constexpr std::size_t max_schema_form_count = 4096;

// An ordinary line is the user's own request, so none of its fields is omitted. Only a shortcut's draft is
// usable without the logprobs that it requests.
backend::ParameterSet get_omittable_parameters(const ReadyTask& task) {
  backend::ParameterSet parameters;
  parameters.set().set(to_index(OptionalParameter::logprobs), task.step().is_helper);
  if (task.step().kind != plan::StepKind::passthrough) return parameters;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (task.resident->run.input.find(backend::get_field_name(static_cast<OptionalParameter>(index))))
      parameters.reset(index);
  }
  return parameters;
}

std::string_view describe_fallback(OptionalParameter parameter) {
  switch (parameter) {
    case OptionalParameter::stop:
      return "it is omitted, and Otium truncates each answer at the stop sequence";
    case OptionalParameter::max_tokens: return "`max_completion_tokens` is sent instead";
    case OptionalParameter::disabled_thinking: return "the lowest effort is requested instead of `none`";
    default: return "it is omitted from now on";
  }
}

}  // namespace

backend::Target RequestVariant::apply_to(backend::Target target) const {
  target.omitted_parameters = omitted_parameters;
  target.schema_form = schema_form;
  return target;
}

RequestVariant RequestFallbacks::make_variant(const ModelFallbacks& fallbacks, const ReadyTask& task,
                                              const ModelRequest& request) {
  const backend::ParameterSet optional =
      backend::find_optional_parameters(request.body) & get_omittable_parameters(task);
  RequestVariant variant{.omitted_parameters = optional & fallbacks.rejected_parameters,
                         .omittable_parameters = optional & ~fallbacks.rejected_parameters,
                         .schema = request.schema};
  if (variant.omitted_parameters[to_index(OptionalParameter::stop)])
    variant.omitted_stop = request.body["stop"];
  if (request.schema && !fallbacks.schema_forms.empty()) {
    const auto form = fallbacks.schema_forms.find(stable_hash(request.schema->dump()));
    if (form != fallbacks.schema_forms.end()) variant.schema_form = form->second;
  }
  return variant;
}

const RequestFallbacks::ModelFallbacks& RequestFallbacks::find_fallbacks(ModelName name,
                                                                         const ReadyTask& task) const {
  static const ModelFallbacks no_fallbacks;
  const auto found = fallbacks_.find(std::tuple(task.resident->set->row().account, name.pool, name.model));
  return found == fallbacks_.end() ? no_fallbacks : found->second;
}

RequestVariant RequestFallbacks::prepare_request(ModelName name, const ReadyTask& task,
                                                 ModelRequest& request) const {
  RequestVariant variant = make_variant(find_fallbacks(name, task), task, request);
  backend::erase_parameters(request.body, variant.omitted_parameters);
  return variant;
}

bool RequestFallbacks::record_refusal(ModelName name, const ReadyTask& task, const RequestVariant& sent,
                                      const core::Refusal& refusal, Instant now) {
  const backend::ParameterSet rejected =
      backend::find_unsupported_parameters(refusal) & sent.omittable_parameters;
  const auto next_form =
      sent.schema && rejected.none() ? backend::next_schema_form(sent.schema_form, refusal) : std::nullopt;
  if (rejected.none() && !next_form) return false;

  ModelFallbacks& fallbacks = fallbacks_[Key(task.resident->set->row().account, name.pool, name.model)];
  for (std::size_t index = 0; index < rejected.size(); ++index) {
    if (!rejected[index] || fallbacks.rejected_parameters[index]) continue;
    fallbacks.rejected_parameters.set(index);
    fallbacks.changed_at = now;
    warn_once(name, static_cast<OptionalParameter>(index));
  }
  if (next_form) {
    if (fallbacks.schema_forms.size() >= max_schema_form_count) fallbacks.schema_forms.clear();
    backend::SchemaForm& form = fallbacks.schema_forms[stable_hash(sent.schema->dump())];
    if (form < *next_form) fallbacks.changed_at = now;
    form = std::max(form, *next_form);
  }
  return true;
}

RequestFallbacks::BatchRetry RequestFallbacks::record_batch_refusal(ModelName name, const ReadyTask& task,
                                                                    const ModelRequest& request,
                                                                    const core::Refusal& refusal,
                                                                    Instant opened_at, Instant now) {
  const ModelFallbacks& fallbacks = find_fallbacks(name, task);
  const bool has_current_variant = fallbacks.changed_at < opened_at;
  if (has_current_variant && record_refusal(name, task, make_variant(fallbacks, task, request), refusal, now))
    return BatchRetry::batch;
  // The line may predate any of the fallbacks, so assume that it had none.
  if (!record_refusal(name, task, make_variant({}, task, request), refusal, now)) return BatchRetry::none;
  return has_current_variant ? BatchRetry::direct : BatchRetry::batch;
}

// A draft's logprobs are not the user's parameter.
void RequestFallbacks::warn_once(ModelName name, OptionalParameter parameter) {
  if (parameter == OptionalParameter::logprobs) return;
  if (!reported_parameters_.emplace(name.pool, name.model, parameter).second) return;
  log::warn(fmt::format("the model {} does not support `{}`; {}", name.model,
                        backend::get_field_name(parameter), describe_fallback(parameter)),
            {{"pool", name.pool}});
}

void apply_stop_sequences(core::Answer& answer, const ReadyTask& task, const plan::RequestEdits& edits) {
  const plan::Step& step = task.step();
  if (step.kind != plan::StepKind::model) return;
  const bool may_have_stop = std::ranges::contains(step.logic->request.parts, "stop", &expr::Template::key) ||
                             std::ranges::contains(edits.set, "stop", &Json::Member::first);
  if (may_have_stop) backend::truncate_at_stop_sequence(answer, model_request(task, edits).body["stop"]);
}

}  // namespace otium::engine
