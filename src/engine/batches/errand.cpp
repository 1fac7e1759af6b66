#include "engine/batches/errand.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"
#include "engine/batches/line_errors.h"

namespace otium::engine {
namespace {

namespace batch_error = backend::batch_error;
using BatchState = store::ProviderBatch::State;
using RemoteState = backend::RemoteBatch::State;

constexpr std::size_t reply_bytes_per_write = std::size_t{1} << 20;
constexpr int hex_digits = 16;

// No provider's queue is known to be shorter than four times this, so a smaller batch is not what fills it.
constexpr std::int64_t few_tokens = 20'000;
// A provider is taken to count at most so many times the tokens that we do.
constexpr int most_miscount = 16;

// A batch that was created is taken to be in the provider's list after so many polls.
constexpr int polls_until_listed = 2;

// A file can become visible some time after its upload, so it is uploaded again only after this many errors.
constexpr int missing_file_errors_per_upload = 3;
constexpr int max_missing_file_errors = 2 * missing_file_errors_per_upload;
// A provider may report only the first invalid line of each submission.
constexpr int max_invalid_line_errors = 32;
constexpr int max_download_errors = 3;
// No provider's size limit is this low, so splitting a smaller batch cannot resolve HTTP 413.
constexpr std::int64_t min_bytes_to_split = 1 << 20;

// Among the leftovers, this stands for a file that must first be found by its name.
constexpr std::string_view unrecorded_upload = "?";

// What is left of a batch that was split has a new name.
std::string name_of_batch(const Key& key, const store::ProviderBatch& batch) {
  const std::string identity = fmt::format("provider batch {} {} {}", batch.id, batch.lines,
                                           batch.opened_at.time_since_epoch().count());
  return fmt::format("{:0{}x}", static_cast<std::uint64_t>(key.blind(identity)), hex_digits);
}

bool is_final(const Error& error) {
  return error.code == batch_error::refused || error.code == batch_error::unknown;
}

Failure make_blocking_error(std::string message) {
  return fail(Fault::unavailable, std::string(batch_blocked), std::move(message));
}

constexpr std::string_view direct_call_advice =
    "run without --batch-api (or the pool's batch_api) to request the missing answers at the full price";

}  // namespace

Result<> save(store::Database& database, store::ProviderBatch& batch,
              const std::function<void(store::Sql&)>& also) {
  TRY(database.write([&](store::Sql& sql) {
    if (also) also(sql);
    sql.lock("engines");
    store::save_batch(sql, batch);
  }));
  ++batch.revision;
  return {};
}

Errand::Errand(Setup setup, store::ProviderBatch& batch)
    : setup_(setup), batch_(batch), name_(name_of_batch(setup.key, batch)) {}

Result<Errand::Progress> Errand::run() {
  switch (batch_.state) {
    case BatchState::gathering:
    case BatchState::ready: return send();
    case BatchState::uploading: return find_upload();
    case BatchState::creating: return find_creation();
    case BatchState::submitted: return watch();
    case BatchState::due: break;
  }
  return clean_up();
}

Result<Errand::Progress> Errand::move_to(BatchState state) {
  store::ProviderBatch moved = batch_;
  moved.state = state;
  moved.trouble.clear();
  moved.blocked_at.reset();
  TRY(save(setup_.database, moved));
  batch_ = std::move(moved);
  return Progress::moved;
}

void Errand::give_up_input_file() {
  if (batch_.input_file.empty()) return;
  batch_.leftovers.push_back(setup_.api.files()->as_leftover(std::exchange(batch_.input_file, {})));
}

Result<Errand::Progress> Errand::finish(bool is_withdrawn) {
  batch_.is_withdrawn = is_withdrawn;
  give_up_input_file();
  TRY(move_to(BatchState::due));
  return clean_up();
}

// Hands the calls that have a reply to their runs, and makes the batch of the other calls ready.
Result<> Errand::prepare_resubmission(std::span<const std::pair<Id, store::LineReply>> replies) {
  give_up_input_file();
  if (!batch_.remote_id.empty()) batch_.strangers.push_back(std::exchange(batch_.remote_id, {}));
  batch_.finished = 0;
  store::ProviderBatch remainder = batch_;
  TRY(save(setup_.database, remainder, [&](store::Sql& sql) {
    for (const auto& [call, reply] : replies) store::store_reply(sql, setup_.key, call, reply);
    sql.lock("engines");
    store::split_off_replies(sql, remainder);
    store::recount_batch(sql, remainder);
    remainder.state = remainder.lines > 0 ? BatchState::ready : BatchState::due;
  }));
  batch_ = std::move(remainder);
  return {};
}

// Sending -------------------------------------------------------------------------------------------------

backend::BatchLines Errand::lines() const {
  const auto next_page = [this, after = Id{0}]() mutable -> Result<std::vector<backend::BatchLines::Line>> {
    auto requests = TRY(setup_.database.read(
        [&](store::Sql& sql) { return store::read_requests(sql, setup_.key, batch_.id, after); }));
    std::vector<backend::BatchLines::Line> page;
    for (auto& [call, body] : requests) {
      page.push_back({fmt::format("{}-{:0{}x}", name_, call, hex_digits), std::move(body)});
      after = call;
    }
    return page;
  };
  return {name_, batch_.lines, 2 * hex_digits + 1, batch_.bytes, next_page};
}

std::optional<Id> Errand::call_of(std::string_view line_id) const {
  if (line_id.size() != 2 * hex_digits + 1 || !line_id.starts_with(name_)) return std::nullopt;
  Id call = 0;
  const auto read = std::from_chars(line_id.begin() + hex_digits + 1, line_id.end(), call, 16);
  return read.ptr == line_id.end() ? std::optional(call) : std::nullopt;
}

std::int64_t Errand::tokens_queued_by_others() const {
  std::int64_t tokens = 0;
  for (const store::ProviderBatch& other : setup_.batches) {
    if (other.id != batch_.id && other.state == BatchState::submitted &&
        other.target.pool == batch_.target.pool && other.target.model == batch_.target.model) {
      tokens += other.tokens;
    }
  }
  return tokens;
}

Result<Errand::Progress> Errand::send() {
  if (setup_.must_stop) return finish(/*is_withdrawn=*/true);
  // A batch that is submitted repeatedly must not accumulate files at the provider.
  if (!batch_.leftovers.empty()) return clean_up();
  const ProviderQueue& queue = setup_.queue;
  if (queue.batch_tokens && batch_.tokens > *queue.batch_tokens && batch_.lines > 1) return split();
  const std::int64_t queued = tokens_queued_by_others();
  if (queued > 0 && queue.most_tokens && queued + batch_.tokens > *queue.most_tokens)
    return Progress::blocked;

  if (setup_.api.files()) return batch_.input_file.empty() ? upload() : create();
  // Two unconfirmed batches could be taken for each other.
  const bool is_another_lost = std::ranges::any_of(setup_.batches, [&](const store::ProviderBatch& other) {
    return other.state == BatchState::creating && other.target.pool == batch_.target.pool;
  });
  return is_another_lost ? Progress::blocked : create();
}

Result<Errand::Progress> Errand::split() {
  give_up_input_file();
  TRY(setup_.database.write([&](store::Sql& sql) {
    sql.lock("engines");
    store::split_off(sql, batch_, *setup_.queue.batch_tokens);
  }));
  return Progress::moved;
}

Result<Errand::Progress> Errand::upload() {
  TRY(move_to(BatchState::uploading));
  const Result<std::string> file = setup_.api.files()->upload(lines());
  if (!file) return take_rejection(file.error());
  batch_.input_file = *file;
  return move_to(BatchState::ready);
}

Result<Errand::Progress> Errand::create() {
  batch_.asked_at = setup_.clock();
  TRY(move_to(BatchState::creating));
  // Whoever takes over counts from `asked_at` how long this request can still arrive.
  if (setup_.clock() - batch_.asked_at > setup_.pool.timeout) return move_to(BatchState::ready);
  const Result<std::string> id = setup_.api.create(lines(), batch_.input_file);
  if (!id) return take_rejection(id.error());
  batch_.remote_id = *id;
  batch_.is_guess = false;
  log::info("a provider batch is submitted",
            {{"pool", batch_.target.pool}, {"id", *id}, {"calls", batch_.lines}});
  return move_to(BatchState::submitted);
}

// Rejections ----------------------------------------------------------------------------------------------

Result<Errand::Progress> Errand::take_rejection(const Error& error) {
  if (error.code == store::store_damaged) {
    log::warn(
        "a provider batch cannot be read from the store, so its calls are sent directly at the full price",
        {{"pool", batch_.target.pool}, {"cause", error.message}});
    return finish(/*is_withdrawn=*/true);
  }
  if (error.code == batch_error::invalid_lines) return handle_invalid_lines(error);
  constexpr std::array unrun_codes{batch_error::not_now,      batch_error::refused,
                                   batch_error::unknown,      batch_error::queue_full,
                                   batch_error::file_missing, batch_error::too_large};
  if (!std::ranges::contains(unrun_codes, error.code)) return Failure(error);

  batch_.remote_id.clear();
  TRY(move_to(BatchState::ready));
  if (error.code == batch_error::not_now) return Failure(error);
  if (error.code == batch_error::queue_full) return handle_full_queue(error);
  if (error.code == batch_error::too_large) return handle_size_error(error);
  if (error.code != batch_error::refused && !batch_.input_file.empty()) return handle_missing_file(error);
  return handle_permanent_rejection(error.message);
}

Result<Errand::Progress> Errand::handle_permanent_rejection(std::string_view cause) {
  if (get_settings().on_error == config::BatchApi::OnError::hold) {
    ++setup_.error_counts.permanent_rejection;
    return make_blocking_error(fmt::format(
        "{}. Resolve that error, or set batch_api.on_error to `direct` to pay the full price", cause));
  }
  log::warn("a provider batch is rejected, so its calls are sent directly at the full price",
            {{"pool", batch_.target.pool}, {"cause", cause}});
  return finish(/*is_withdrawn=*/true);
}

Result<Errand::Progress> Errand::handle_missing_file(const Error& error) {
  const int error_count = ++setup_.error_counts.missing_file;
  if (error_count % missing_file_errors_per_upload == 0) {
    give_up_input_file();
    TRY(move_to(BatchState::ready));
  }
  if (error_count >= max_missing_file_errors) return handle_permanent_rejection(error.message);
  return Failure(error);
}

Result<Errand::Progress> Errand::handle_invalid_lines(const Error& error) {
  const std::vector<Id> calls =
      TRY(setup_.database.read([&](store::Sql& sql) { return store::read_call_ids(sql, batch_.id); }));
  std::vector<std::pair<Id, store::LineReply>> replies;
  for (const Json& line : error.details["lines"].elements()) {
    const auto index = static_cast<std::size_t>(line["index"].integer().value_or(0));
    if (index < calls.size()) replies.push_back({calls[index], {400, std::string(line["body"].text())}});
  }
  TRY(prepare_resubmission(replies));
  const bool is_permanent = replies.empty() || ++setup_.error_counts.invalid_lines >= max_invalid_line_errors;
  if (is_permanent && batch_.lines > 0) return handle_permanent_rejection(error.message);
  return Progress::moved;
}

Result<Errand::Progress> Errand::handle_size_error(const Error& error) {
  if (batch_.lines == 1 || batch_.bytes < min_bytes_to_split)
    return handle_permanent_rejection(error.message);
  setup_.queue.batch_tokens = batch_.tokens / 2;
  return Progress::moved;
}

// Our count of tokens is a guess, and others may use the queue too. So a batch that is refused when none of
// ours is queued is halved, until it is so small that it can only wait.
Result<Errand::Progress> Errand::handle_full_queue(const Error& error) {
  ProviderQueue& queue = setup_.queue;
  const std::optional<std::int64_t> limit = error.details["limit"].integer();
  if (limit > 0) queue.most_tokens = limit;
  const std::int64_t fitting = queue.most_tokens.value_or(batch_.tokens) / 5 * 4;
  const std::int64_t small = queue.most_tokens ? *queue.most_tokens / most_miscount : few_tokens;
  if (batch_.tokens > queue.most_tokens.value_or(batch_.tokens)) {
    queue.batch_tokens = fitting;
  } else if (batch_.tokens > small && tokens_queued_by_others() == 0) {
    queue.batch_tokens = batch_.tokens / 2;
  } else {
    return Failure(error);
  }
  if (batch_.lines > 1) return Progress::moved;
  return finish(/*is_withdrawn=*/true);  // one request that may never fit
}

// Finding what a crash or a lost reply left -----------------------------------------------------------------

// A file costs nothing, so the search for it does not hold up calls that must go.
Result<Errand::Progress> Errand::find_upload() {
  if (setup_.must_stop) {
    batch_.leftovers.emplace_back(unrecorded_upload);
    return finish(/*is_withdrawn=*/true);
  }
  const auto file = setup_.api.files()->find_file(name_);
  if (!file && !is_final(file.error())) return Failure(file.error());
  batch_.input_file = file.value_or(std::nullopt).value_or("");
  return move_to(BatchState::ready);
}

Result<bool> Errand::adopt_lost_batch() {
  std::vector<std::string> others = batch_.strangers;
  for (const store::ProviderBatch& other : setup_.batches) {
    if (other.id != batch_.id && !other.is_guess) others.push_back(other.remote_id);
  }
  const std::optional<std::string> id = TRY(setup_.api.find(
      {batch_.input_file, batch_.lines, batch_.asked_at, batch_.asked_at + 2 * setup_.pool.timeout, others}));
  if (!id) return false;
  batch_.remote_id = *id;
  batch_.is_guess = !setup_.api.files();
  TRY(move_to(BatchState::submitted));
  return true;
}

// The request may still be on its way, from a process that has stalled. Once its file is deleted it can
// create nothing, so one more look after that is certain.
Result<Errand::Progress> Errand::find_creation() {
  const Duration poll = get_settings().poll;
  const bool has_settled =
      setup_.clock() >= batch_.asked_at + 2 * setup_.pool.timeout + polls_until_listed * poll;
  if (TRY(adopt_lost_batch())) return Progress::moved;
  if (!has_settled) return Progress::waiting;
  if (!batch_.input_file.empty()) {
    TRY(remove(setup_.api.files()->as_leftover(batch_.input_file)));
    if (TRY(adopt_lost_batch())) return Progress::moved;
    batch_.input_file.clear();
  }
  return move_to(BatchState::ready);
}

// Collecting ----------------------------------------------------------------------------------------------

Result<Errand::Progress> Errand::watch() {
  const Result<backend::RemoteBatch> remote = setup_.api.poll(batch_.remote_id);
  if (!remote) return handle_poll_error(remote.error());
  if (remote->state == RemoteState::ended)
    return remote->rejection ? take_rejection(*remote->rejection) : read(*remote);

  if (remote->state == RemoteState::running && setup_.must_stop) TRY(setup_.api.cancel(batch_.remote_id));
  if (std::exchange(batch_.finished, remote->finished) != remote->finished || !batch_.trouble.empty())
    TRY(move_to(BatchState::submitted));
  return Progress::waiting;
}

Result<Errand::Progress> Errand::handle_poll_error(const Error& error) {
  if (error.code == batch_error::refused) {
    return make_blocking_error(
        fmt::format("{}. Use the API key that submitted the batch {} to collect its answers", error.message,
                    batch_.remote_id));
  }
  if (error.code != batch_error::unknown) return Failure(error);
  if (batch_.is_guess) return read({});  // Its real owner has deleted it.

  const std::string cause =
      fmt::format("{} for the batch {}, which belongs to another API key or project, or was deleted",
                  error.message, batch_.remote_id);
  if (setup_.must_stop) {
    log::warn("a provider batch is abandoned, so its calls may be billed twice",
              {{"pool", batch_.target.pool}, {"cause", cause}});
    return finish(/*is_withdrawn=*/true);
  }
  if (setup_.clock() < batch_.asked_at + polls_until_listed * get_settings().poll) return Failure(error);
  return make_blocking_error(fmt::format(
      "{}. Use the API key that submitted it to collect its answers, or {}", cause, direct_call_advice));
}

// Succeeds if the rest of the download is to be skipped. Providers delete results after about a month.
Result<> Errand::handle_download_error(const Error& error, bool has_replies) {
  if (!is_final(error) && error.code != batch_error::unreadable) return Failure(error);
  BatchErrorCounts& counts = setup_.error_counts;
  counts.download =
      std::exchange(counts.download_error, error.message) == error.message ? counts.download + 1 : 1;
  // A pool without `batch_api` means that the user has chosen direct calls, and waits for them.
  const bool is_permanent = counts.download >= max_download_errors || !setup_.pool.batch_api;
  const std::string cause =
      fmt::format("the results of the batch {} cannot be downloaded: {}", batch_.remote_id, error.message);
  if (setup_.must_stop && (is_permanent || error.code == batch_error::unknown)) {
    log::warn("some calls of a provider batch may be billed twice",
              {{"pool", batch_.target.pool}, {"cause", cause}});
    return {};
  }
  if (!is_permanent) return Failure(error);
  if (has_replies && counts.download == max_download_errors) {
    TRY(save(setup_.database, batch_, [&](store::Sql& sql) {
      sql.lock("engines");
      store::split_off_replies(sql, batch_);
    }));
  }
  return make_blocking_error(fmt::format("{}. Try again later, or {}", cause, direct_call_advice));
}

// Storing a reply again changes nothing, so a download that fails is simply repeated.
Result<Errand::Progress> Errand::read(const backend::RemoteBatch& remote) {
  std::vector<std::pair<Id, store::LineReply>> replies;
  std::size_t bytes = 0;
  bool is_ours = !batch_.is_guess;
  bool has_replies = false;
  LineErrorClassifier line_errors(
      *setup_.pool.dialect,
      {.server = setup_.pool.server(0), .endpoint = batch_.target.endpoint, .model = batch_.target.model});
  const auto store_replies = [&]() -> Result<> {
    TRY(save(setup_.database, batch_, [&](store::Sql& sql) {
      for (const auto& [call, reply] : replies) store::store_reply(sql, setup_.key, call, reply);
    }));
    replies.clear();
    bytes = 0;
    return {};
  };
  const auto take_line = [&](std::string_view id, int status, std::string body) -> Result<> {
    const std::optional<Id> call = call_of(id);
    is_ours |= call.has_value();
    if (!call || status == 0) return {};
    store::LineReply reply{status, std::move(body)};
    if (line_errors.withhold_reply(*call, reply)) return {};
    has_replies = true;
    bytes += reply.body.size();
    replies.emplace_back(*call, std::move(reply));
    return bytes < reply_bytes_per_write ? Result<>() : store_replies();
  };
  for (const std::string& result : remote.results) {
    const Result<> downloaded = setup_.api.download(result, take_line);
    TRY(store_replies());
    if (!downloaded) TRY(handle_download_error(downloaded.error(), has_replies));
  }
  if (!is_ours) {
    batch_.strangers.push_back(std::exchange(batch_.remote_id, {}));
    return move_to(BatchState::creating);
  }
  replies = line_errors.take_line_specific_replies();
  if (!replies.empty()) TRY(store_replies());
  batch_.is_guess = false;
  batch_.leftovers.insert(batch_.leftovers.end(), remote.leftovers.begin(), remote.leftovers.end());
  const std::optional<std::string> cause = line_errors.find_batch_error();
  if (!cause || setup_.must_stop) return finish(setup_.must_stop);
  TRY(prepare_resubmission());
  return batch_.lines > 0 ? handle_permanent_rejection(*cause) : Progress::moved;
}

Result<> Errand::remove(std::string_view leftover) {
  const auto remove_file = [&](const std::optional<std::string>& file) {
    return file ? setup_.api.remove(setup_.api.files()->as_leftover(*file)) : Result<>();
  };
  Result<> removed = leftover == unrecorded_upload
                         ? setup_.api.files()->find_file(name_).and_then(remove_file)
                         : setup_.api.remove(leftover);
  if (removed || removed.error().code == batch_error::unknown) return {};
  if (removed.error().code != batch_error::refused) return removed;
  log::warn("the provider refuses to delete a batch's data",
            {{"pool", batch_.target.pool}, {"path", leftover}});
  return {};
}

Result<Errand::Progress> Errand::clean_up() {
  if (batch_.leftovers.empty()) return Progress::moved;
  for (const std::string& leftover : batch_.leftovers) TRY(remove(leftover));
  batch_.leftovers.clear();
  return move_to(batch_.state);
}

}  // namespace otium::engine
