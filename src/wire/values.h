#pragma once

#include <optional>
#include <string_view>

#include "base/ids.h"
#include "base/json.h"
#include "base/money.h"
#include "base/time.h"
#include "core/run.h"

// Values that may be absent, as the API writes them.
namespace otium::wire {

inline Json time_or_null(const std::optional<Instant>& instant) {
  return instant ? Json(rfc3339(*instant)) : Json();
}

inline Json id_or_null(const PublicIds& ids, IdKind kind, const std::optional<Id>& id) {
  return id ? Json(ids.encode(kind, *id)) : Json();
}

inline Json money_or_null(const std::optional<Money>& amount) { return amount ? amount->to_json() : Json(); }

inline Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

inline Json outcome_or_null(core::Outcome outcome) {
  return outcome == core::Outcome::none ? Json() : Json(name_of(outcome));
}

}  // namespace otium::wire
