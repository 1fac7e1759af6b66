#include "service/host/cleanup.h"

#include <condition_variable>
#include <mutex>
#include <optional>

#include "base/log.h"
#include "service/admin/webhooks.h"
#include "service/host/retention.h"
#include "service/submit/files.h"

namespace otium::service {
namespace {

Result<bool> sweep_all_submissions(const Context& context) {
  TRY(sweep_submissions(context));
  return false;
}

// Deletes a little of each kind of old data, and gives the time to rest before the next round. One kind that
// fails does not keep the others from freeing space.
Duration clean_up_once(const Context& context) {
  bool has_more = false;
  std::optional<Error> failure;
  const auto take = [&](const Result<bool>& more) {
    has_more |= more.value_or(false);
    if (!more) failure = more.error();
  };
  for (const auto sweep : {sweep_files, sweep_deliveries, apply_retention, sweep_all_submissions})
    take(sweep(context));
  // Last, since shrinking would move pages that are about to be deleted.
  if (!has_more) take(context.database.shrink());

  if (has_more) return 5ms;  // long enough for other writers to get their turn
  if (!failure) return context.config.timers.poll_interval;
  log::warn("old data cannot be removed", {{"cause", failure->message}});
  return 10s;
}

}  // namespace

void run_cleanup(const Context& context, const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) stopped.wait_for(lock, stop, clean_up_once(context), [] { return false; });
}

}  // namespace otium::service
