#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "http/message.h"

namespace otium::http {

// A request's body that is made as it is sent.
struct StreamedBody {
  std::int64_t bytes = 0;
  // Called until that many bytes have been given. Nullopt ends the call as `broken`.
  std::function<std::optional<std::string>()> next;
};

// Blocking calls, for code that the simulation also runs. No call is ever repeated unasked.
class Transport {
 public:
  virtual Reply send(const Call& call) = 0;
  virtual Reply send(const Call& call, const StreamedBody& body) = 0;
  // As `Client::download`.
  virtual Reply download(const Call& call, const std::function<bool(std::string_view)>& sink) = 0;

 protected:
  ~Transport() = default;
};

}  // namespace otium::http
