#include "base/result.h"

#include <cstdlib>

#include "base/log.h"

namespace otium {

Failure fail(Fault fault, std::string code, std::string message, std::string param) {
  return Failure(Error{fault, std::move(code), std::move(message), std::move(param)});
}

void ensure(bool holds, std::string_view invariant, std::source_location where) {
  if (holds) return;
  log::error("an invariant is broken",
             {{"invariant", invariant}, {"file", where.file_name()}, {"line", where.line()}});
  std::abort();
}

}  // namespace otium
