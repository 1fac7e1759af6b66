#include "engine/calls.h"

#include <fmt/core.h>

#include "backend/canary.h"
#include "backend/schema_forms.h"
#include "base/text.h"
#include "core/attempt.h"
#include "estimate/request_bound.h"
#include "http/signature.h"

namespace otium::engine {
namespace {

// A shortcut's vector is of the start of its text, since small models refuse more than 512 tokens.
constexpr std::size_t most_bytes_embedded_to_learn = 1200;

// The id is the same whenever this attempt is delivered again, on any engine, so a tool can spot repeats.
std::string tool_call_id(const ReadyTask& task, std::string_view run_id) {
  const std::string attempt = fmt::format("{} {} {} {}", run_id, task.step().key, task.id.element,
                                          task.resident->run.task(task.id).attempts + 1);
  return "call_" + to_hex(sha256(attempt).substr(0, 12));
}

}  // namespace

Json request_of(const ReadyTask& task) {
  const core::Run& run = task.resident->run;
  return core::render_request(task.resident->set->terms(), run, task.id, run.task(task.id).last.get());
}

ModelRequest model_request(const ReadyTask& task, const plan::RequestEdits& edits) {
  ModelRequest request{edits.applied_to(request_of(task))};
  const plan::Step& step = task.step();
  if (const std::int32_t output_limit = task.get_state().budget.output_limit)
    estimate::add_output_limit(step.endpoint, request.body, output_limit);
  const Json* schema =
      step.response_schema && !edits.drops("response_format") ? &*step.response_schema : nullptr;
  if (backend::adds_schema(step.endpoint, request.body, schema)) request.schema = schema;
  return request;
}

TextsRequest texts_request(const ReadyTask& first, std::span<const ReadyTask> others,
                           const plan::RequestEdits& edits) {
  TextsRequest request{edits.applied_to(request_of(first))};
  Json::Array texts;
  const auto add = [&](const ReadyTask& task) {
    const Json own = request_of(task);
    const std::string_view text = own["input"].text();
    texts.emplace_back(task.step().is_helper ? excerpt(text, most_bytes_embedded_to_learn)
                                             : std::string(text));
    request.text_bytes.push_back(texts.back().text().size());
  };
  add(first);
  std::ranges::for_each(others, add);
  request.body.set("input", std::move(texts));
  return request;
}

backend::Target target_for(const ReadyTask& task, backend::Target target) {
  target.fixed_bytes = task.resident->run.task(task.id).fixed_bytes;
  target.is_passthrough = task.step().kind == plan::StepKind::passthrough;
  target.expects_base64_vectors =
      target.is_passthrough && task.resident->run.input["encoding_format"].text() == "base64";
  return target;
}

http::Call canary_call(const backend::Dialect& dialect, backend::Target target) {
  target.requests_flex = false;  // A flex call may be queued for minutes.
  return dialect.make_call(target, backend::canary_body(target.endpoint), nullptr);
}

http::Call tool_call(const store::Destination& destination, const ReadyTask& task, const PublicIds& ids,
                     Instant now) {
  const core::Run& run = task.resident->run;
  const std::string run_id = ids.encode(IdKind::run, run.id);
  const std::string id = tool_call_id(task, run_id);
  Json body = Json::object({{"id", id},
                            {"run_id", run_id},
                            {"custom_id", run.custom_id},
                            {"node_key", task.step().key},
                            {"tool", task.step().tool_name}});
  body.set("args", request_of(task));
  http::Call call = http::signed_call(destination.url, destination.secret, id, body.dump(), now);
  call.timeout = task.step().timeout;
  return call;
}

backend::CallResult read_tool_reply(http::Reply reply) {
  using Trouble = http::Reply::Trouble;
  using Kind = backend::CallFailure::Kind;
  if (reply.succeeded()) return core::Answer{.text = std::move(reply.body)};
  if (reply.trouble == Trouble::forbidden || reply.trouble == Trouble::too_large) {
    return core::Refusal{.reason = Reason::tool_refused, .detail = std::move(reply.cause)};
  }
  if (reply.trouble != Trouble::none) {
    return backend::CallFailure{reply.trouble == Trouble::unreachable ? Kind::unreachable : Kind::unexplained,
                                reply.cause};
  }
  std::string what = fmt::format("the tool answered {}", reply.status);
  if (reply.status / 100 == 4 && reply.status != 408 && reply.status != 429) {
    return core::Refusal{
        .reason = Reason::tool_refused, .detail = std::move(what), .http_status = reply.status};
  }
  return backend::CallFailure{.kind = reply.status == 429 ? Kind::rate_limited : Kind::unexplained,
                              .cause = std::move(what),
                              .retry_after = reply.retry_after,
                              .status = reply.status};
}

}  // namespace otium::engine
