#pragma once

#include <cstdint>
#include <string>

#include "expr/step_result.h"

namespace otium::core {

struct Usage {
  std::int64_t input_tokens = 0;  // those read from the cache and written to it included
  std::int64_t cached_tokens = 0;
  std::int64_t output_tokens = 0;  // those of reasoning included
  bool estimated = false;          // the backend reported none

  // The journal does not keep these two.
  std::int64_t cache_write_tokens = 0;
  std::int64_t reasoning_tokens = 0;
};

// Which of a product's prices a call is charged at.
struct Tariff {
  bool is_overflow = false;
  bool is_batch = false;  // it ran in a provider's batch
  bool is_flex = false;   // the response named the flex service tier
};

// Who was asked: a hash of a model's name or of a tool's URL. See engine/spending/answerers.h.
using AnswererId = std::uint64_t;

// What a model or a tool gave back. It is charged whether or not it is accepted.
struct Answer {
  // These numbers are stored: add to the end, never reorder.
  enum class Ending : std::uint8_t {
    complete,
    truncated,
    refused,
    empty,
    truncated_in_thought,  // the token limit came before the answer had begun
    malformed,             // the server itself found that it does not fit the response format
    unfinished,            // Its finish reason is not known to mean "complete".
  };
  Ending ending = Ending::complete;
  std::string text;      // the message's content or refusal, or a tool's body
  std::string response;  // a model server's whole body: valid JSON on one line
  std::string model;
  bool names_model = false;  // `model` is from the response. Otherwise it is the requested name.
  Usage usage;
  AnswererId answerer = 0;
  Tariff tariff;
  std::string filter;  // The finish reason of a filtered or `unfinished` answer.

  bool is_truncated() const { return ending == Ending::truncated || ending == Ending::truncated_in_thought; }
};

// A call that will never be answered. It is free, and fails its step.
struct Refusal {
  Reason reason = Reason::backend_refused;
  std::string detail;
  int http_status = 0;
  std::string response;  // an OpenAI error object on one line, where the server sent any body
};

}  // namespace otium::core
