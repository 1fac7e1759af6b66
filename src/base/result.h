#pragma once

#include <cstdint>
#include <expected>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

#include "base/json.h"

namespace otium {

// What kind of failure it is, which decides the HTTP status and whether trying again can help.
enum class Fault : std::uint8_t {
  invalid,
  unauthorized,
  forbidden,
  not_found,
  conflict,
  too_large,
  unprocessable,
  unavailable,
  internal,
};

struct Error {
  Fault fault = Fault::internal;
  std::string code;     // stable, for programs
  std::string message;  // names the cause and the remedy, for people
  std::string param;    // the request field at fault, if one is
  Json details;         // more members for the error object, such as `errors`
};

template <class T = void>
using Result = std::expected<T, Error>;
using Failure = std::unexpected<Error>;

Failure fail(Fault fault, std::string code, std::string message, std::string param = {});

// Stops the process when an invariant is broken. Never for input.
void ensure(bool holds, std::string_view invariant,
            std::source_location where = std::source_location::current());

namespace detail {
template <class T, class E>
T unwrap(std::expected<T, E>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}
}  // namespace detail

// The visitor made of the given lambdas.
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};

}  // namespace otium

// The value of an `expected`, or a return of its error from the enclosing function.
#define TRY(...)                                                      \
  ({                                                                  \
    auto tried_ = (__VA_ARGS__);                                      \
    if (!tried_) return ::std::unexpected(std::move(tried_.error())); \
    ::otium::detail::unwrap(std::move(tried_));                       \
  })
