#pragma once

#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace otium::config {

// The timers that end-to-end tests shorten. No configuration key or flag sets them.
struct Timers {
  // An engine or an autoscaler that has not renewed its lease for this long loses its work to other replicas.
  Duration lease = 10s;
  // The delay before the first retry of a failed call. It doubles with each further failure.
  Duration retry_backoff = 500ms;
  // How often background threads look for provider batches, shortcuts and data to delete.
  Duration poll_interval = 1s;
  // How often the servers of a running on-demand pool are checked.
  Duration health_check_interval = 1s;
  // How long a shutdown waits for calls in flight.
  Duration drain_timeout = 5s;
  // How long calls go unanswered before that is reported, and the resolution of the reported time.
  Duration no_answer_interval = 15s;

  bool operator==(const Timers&) const = default;
};

// Applies comma-separated `overrides`, such as "lease=2s,retry_backoff=20ms". The last value for a name wins.
Result<Timers> override_timers(Timers timers, std::string_view overrides);

// Applies the overrides in the environment variable OTIUM_TIMERS.
Result<Timers> override_timers_from_environment(Timers timers);

}  // namespace otium::config
