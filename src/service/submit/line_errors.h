#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"

namespace otium::service {

struct LineError {
  std::string code;
  std::string message;
  std::int64_t line = 0;       // 0: no line in particular
  bool concerns_file = false;  // every other line would be refused for the same cause
};

// The first hundred things that are wrong with a submission.
class LineErrors {
 public:
  void add(LineError error);
  void add(const Error& refusal, std::int64_t line);  // adds the errors that it lists, or else itself

  bool empty() const { return errors_.empty(); }
  bool is_full() const { return errors_.size() == most; }

  Json to_json() const;     // [{code, message, line}]
  Failure refusal() const;  // has the first error's code, and lists them all; there must be one

 private:
  static constexpr std::size_t most = 100;
  std::vector<LineError> errors_;
};

Failure refuse(LineError error);

}  // namespace otium::service
