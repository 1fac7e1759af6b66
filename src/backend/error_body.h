#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "base/time.h"

namespace otium::backend {

// An error body, whichever of the servers' shapes it came in.
class ErrorBody {
 public:
  ErrorBody(int http_status, std::string_view text);

  // Whether the opening of its message has one of these phrases, which are in lower case. Further on, a
  // message may quote the request, and a prompt must not decide what an error means.
  bool says(std::initializer_list<std::string_view> phrases) const;

  bool is_invalid_request() const { return status == 400 || status == 422; }

  std::string quote() const;      // "HTTP 400: the message"
  std::string as_openai() const;  // OpenAI's error object, on one line; empty when there is no message

  int status;
  std::string type;
  std::string code;
  std::string param;
  std::string message;
  Duration retry_delay{};         // Gemini's stand-in for Retry-After
  std::string failed_generation;  // what the model wrote, when Groq found it not to be the JSON asked for

 private:
  std::string opening_;
};

}  // namespace otium::backend
