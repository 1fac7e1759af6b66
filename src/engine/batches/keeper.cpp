#include "engine/batches/keeper.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <vector>

#include "base/log.h"
#include "engine/batches/direct_plan.h"
#include "store/tables/counts.h"

namespace otium::engine {
namespace {

using BatchState = store::ProviderBatch::State;

constexpr Duration short_pause = 1s;
constexpr int most_polls_between_tries = 8;

// How long a run set that is cancelled or expired waits for a provider that does not end its batch.
constexpr Duration patience_with_provider = 1h;

// The last hundredth of a run set is not worth another round, and adds half a percent to its bill at most.
bool is_last_few(store::Sql& sql, const store::ProviderBatch& batch) {
  const std::int64_t total = store::find_run_set(sql, batch.run_set).value().total;
  const std::int64_t unfinished = total - store::read_run_counts(sql, batch.run_set).ended();
  return unfinished > 0 && std::max(unfinished, batch.lines) <= total / 100;
}

// None unless `engine` is the oldest.
std::vector<store::ProviderBatch> batches_to_keep(store::Sql& sql, Id engine) {
  if (!store::has_batches(sql) || sql.scalar("SELECT min(id) FROM engines") != engine) return {};
  return store::read_batches(sql);
}

}  // namespace

config::BatchApi BatchKeeper::settings_for(const store::ProviderBatch& batch) const {
  const config::Pool* pool = setup_.config.find_pool(batch.target.pool);
  return pool && pool->batch_api ? *pool->batch_api : config::BatchApi();
}

Instant BatchKeeper::work(Id engine, const std::function<bool()>& should_stop) {
  auto batches = setup_.database.read([&](store::Sql& sql) { return batches_to_keep(sql, engine); });
  if (!batches) return setup_.clock() + short_pause;
  std::erase_if(schedules_, [&](const auto& entry) {
    return !std::ranges::binary_search(*batches, entry.first, {}, &store::ProviderBatch::id);
  });

  const std::vector<Instant> latest_starts = latest_starts_in_turn(*batches);
  Instant next = never;
  for (std::size_t index = 0; index < batches->size() && !(should_stop && should_stop()); ++index) {
    store::ProviderBatch& batch = (*batches)[index];
    if (latest_starts[index] < batch.direct.latest_start) {
      batch.direct.latest_start = latest_starts[index];
      if (!save(setup_.database, batch)) continue;
    }
    Schedule& schedule = schedules_[batch.id];
    tend(batch, *batches, schedule);
    next = std::min({next, schedule.next_at, schedule.must_stop ? never : batch.direct.latest_start});
  }
  return next;
}

void BatchKeeper::tend(store::ProviderBatch& batch, std::span<const store::ProviderBatch> batches,
                       Schedule& schedule) {
  const Instant now = setup_.clock();
  const config::Pool* pool = setup_.config.find_pool(batch.target.pool);
  const bool is_unwanted = batch.is_set_cancelled || now >= batch.set_expires_at;
  const bool must_stop = is_unwanted || now >= batch.direct.latest_start || !pool || !pool->batch_api;
  const bool is_waiting = now >= schedule.set_at && now < schedule.next_at;
  if (std::exchange(schedule.must_stop, must_stop) == must_stop && is_waiting &&
      batch.state != BatchState::gathering)
    return;

  const BatchState before = batch.state;
  const std::int64_t line_count = batch.lines;
  const Result<Errand::Progress> progress = move(batch, batches, schedule);
  const bool has_due_calls =
      batch.state == BatchState::due ? before != BatchState::due : batch.lines < line_count;
  if (has_due_calls) setup_.wake_engine();

  const Duration poll = settings_for(batch).poll;
  schedule.set_at = setup_.clock();
  schedule.failures = progress ? 0 : schedule.failures + 1;
  if (is_unwanted && progress != Errand::Progress::moved) schedule.waited_in_vain += poll;
  if (!progress && progress.error().code != store::batch_changed) {
    // Time is short once it must stop.
    const int error_count = std::max(schedule.failures, schedule.error_counts.permanent_rejection);
    const int polls = must_stop ? 1 : std::min(error_count, most_polls_between_tries);
    schedule.next_at = schedule.set_at + polls * poll;
    record_error(batch, progress.error());
  } else if (batch.state == BatchState::gathering) {
    schedule.next_at = progress ? batch.opened_at + settings_for(batch).gather : schedule.set_at;
  } else if (progress == Errand::Progress::waiting) {
    schedule.next_at = schedule.set_at + poll;
  } else {
    schedule.next_at = schedule.set_at + (progress == Errand::Progress::blocked ? poll / 4 : Duration());
  }
}

void BatchKeeper::record_error(const store::ProviderBatch& batch, const Error& error) {
  const bool is_new = batch.trouble != error.message;
  const auto blocked_at = error.code == batch_blocked ? std::optional(setup_.clock()) : std::nullopt;
  if (!is_new && !blocked_at) return;
  std::ignore = setup_.database.write(
      [&](store::Sql& sql) { store::save_trouble(sql, batch.id, error.message, blocked_at); });
  if (is_new) log::warn("a provider batch waits", {{"pool", batch.target.pool}, {"cause", error.message}});
}

Result<Errand::Progress> BatchKeeper::move(store::ProviderBatch& batch,
                                           std::span<const store::ProviderBatch> batches,
                                           Schedule& schedule) {
  if (batch.state == BatchState::gathering) return close(batch, schedule);
  if (batch.state == BatchState::due && batch.leftovers.empty()) {
    TRY(setup_.database.write([&](store::Sql& sql) {
      sql.lock("engines");
      store::delete_batch(sql, batch.id);
    }));
    return Errand::Progress::blocked;
  }

  const config::Pool* pool = setup_.config.find_pool(batch.target.pool);
  if (!pool || pool->urls.empty() || pool->dialect->name() != batch.target.kind)
    return abandon(batch, "its pool is no longer configured");
  const Result<Key> key =
      setup_.database.read([&](store::Sql& sql) { return setup_.vault.account_key(sql, batch.account); });
  if (!key && key.error().code == store::store_damaged) return abandon(batch, key.error().message);
  if (!key) return Failure(key.error());

  const auto api =
      backend::open_batch_api(*pool->dialect, pool->server(0), batch.target.endpoint, setup_.transport);
  ProviderQueue& queue = queues_[{batch.target.pool, batch.target.model}];
  Result<Errand::Progress> progress = Errand({setup_.database, setup_.clock, *pool, *api, queue,
                                              schedule.error_counts, *key, batches, schedule.must_stop},
                                             batch)
                                          .run();

  const bool is_stuck = progress != Errand::Progress::moved && batch.state != BatchState::due;
  if (is_stuck && schedule.waited_in_vain > patience_with_provider)
    return abandon(batch, "the provider has not ended it");
  return progress;
}

Result<Errand::Progress> BatchKeeper::close(store::ProviderBatch& batch, const Schedule& schedule) {
  const Duration age = setup_.clock() - batch.opened_at;
  if (!schedule.must_stop && age >= 0s && age < settings_for(batch).gather) return Errand::Progress::waiting;
  store::ProviderBatch closed = batch;
  // An Azure deployment that takes batches takes nothing else.
  const bool takes_direct_calls = batch.target.kind != "azure" || !settings_for(batch).models.empty();
  const bool is_few = TRY(setup_.database.read([&](store::Sql& sql) { return is_last_few(sql, batch); }));
  closed.is_withdrawn = schedule.must_stop || (is_few && takes_direct_calls);
  closed.state = closed.is_withdrawn ? BatchState::due : BatchState::ready;
  TRY(save(setup_.database, closed));
  batch = std::move(closed);
  return Errand::Progress::moved;
}

Result<Errand::Progress> BatchKeeper::abandon(store::ProviderBatch& batch, std::string_view why) {
  if (!batch.remote_id.empty() || !batch.input_file.empty() || batch.state == BatchState::creating) {
    log::error("a provider batch is given up; the provider may still charge for it, and keeps its files",
               {{"pool", batch.target.pool}, {"id", batch.remote_id}, {"cause", why}});
  }
  batch.is_withdrawn = true;
  batch.leftovers.clear();
  batch.state = BatchState::due;
  TRY(save(setup_.database, batch));
  return Errand::Progress::moved;
}

}  // namespace otium::engine
