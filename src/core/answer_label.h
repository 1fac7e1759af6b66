#pragma once

#include <cstdint>

#include "base/crypto.h"
#include "base/ids.h"
#include "core/answer.h"

namespace otium::core {

// What a task asks, whoever it asks.
struct RequestId {
  Digest digest{};  // of the rendered request, before feedback and before a server's dialect
  int copy =
      0;  // how many earlier elements of its list ask the same; under `reuse: any`, 0 unless it is a sample

  friend bool operator==(const RequestId&, const RequestId&) = default;
};

// Stored with an answer, so that a later task can tell whether the answer serves it. See core/reuse.h.
struct AnswerLabel {
  RequestId request;
  AnswererId answerer = 0;
  std::uint64_t step = 0;  // the plan::Step::request_digest of the step that has it
  Id round = 0;            // the run set in which the first of this series of tries was bought
  Id origin = 0;  // the store's key of the entry that bought it; 0 in that entry until it is read back
  Answer::Ending ending = Answer::Ending::complete;
  bool is_borrowed = false;  // another item bought it, and it came here under `reuse: any`
  bool names_model = false;  // As in `Answer`. False for answers stored in formats 1 and 2.
};

}  // namespace otium::core
