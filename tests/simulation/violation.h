#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/result.h"

namespace otium::simulation {

// A broken promise, which ends its seed.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, std::string_view promise) {
  if (!holds) throw Violation(std::string(promise));
}

template <class T>
T must(Result<T> result) {
  if (!result) throw Violation(result.error().code + ": " + result.error().message);
  return detail::unwrap(std::move(result));
}

}  // namespace otium::simulation
