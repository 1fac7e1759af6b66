#pragma once

#include "backend/dialect.h"
#include "engine/resident.h"
#include "store/tables/endpoints.h"

// What is sent for a task, and what the reply of a tool means.
namespace otium::engine {

// The rendered body of a model step, or the arguments of a tool step.
Json request_of(const ReadyTask& task);
// What a model is asked for a task, in OpenAI's form, once its product's `request` has been applied.
struct ModelRequest {
  Json body;
  const Json* schema = nullptr;  // that its dialect is to ask for
};
ModelRequest model_request(const ReadyTask& task, const plan::RequestEdits& edits);

// The one request for the texts of several tasks of an `embed` step, and the size of each text.
struct TextsRequest {
  Json body;
  std::vector<std::size_t> text_bytes;
};
TextsRequest texts_request(const ReadyTask& first, std::span<const ReadyTask> others,
                           const plan::RequestEdits& edits);

// `target` with what a dialect needs to know of the task.
backend::Target target_for(const ReadyTask& task, backend::Target target);
http::Call canary_call(const backend::Dialect& dialect, backend::Target target);

http::Call tool_call(const store::Destination& destination, const ReadyTask& task, const PublicIds& ids,
                     Instant now);
backend::CallResult read_tool_reply(http::Reply reply);

}  // namespace otium::engine
