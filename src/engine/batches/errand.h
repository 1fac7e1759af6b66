#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "backend/batches/batch_api.h"
#include "config/config.h"
#include "store/provider/calls.h"
#include "store/sql/database.h"

namespace otium::engine {

// What a keeper has learnt of the provider's queue for one model.
struct ProviderQueue {
  std::optional<std::int64_t> most_tokens;   // in all its batches together
  std::optional<std::int64_t> batch_tokens;  // larger batches are split
};

// How often one batch has met each kind of error.
struct BatchErrorCounts {
  int permanent_rejection = 0;  // Lengthens the backoff, which a successful upload would otherwise reset.
  int missing_file = 0;
  int invalid_lines = 0;
  int download = 0;  // Consecutive failures with the message `download_error`.
  std::string download_error;
};

// The code of an error that only the operator can resolve. The batch is still retried.
inline constexpr std::string_view batch_blocked = "provider_batch_blocked";

// One move of one provider batch: from the state in which it is stored to the next.
//
// No provider recognises a request that is sent twice, so the state `uploading` or `creating` is stored
// before the request goes out. A batch that is found in one of them is looked for at the provider first.
class Errand {
 public:
  struct Setup {
    store::Database& database;
    const Clock& clock;
    const config::Pool& pool;
    backend::BatchApi& api;
    ProviderQueue& queue;
    BatchErrorCounts& error_counts;
    Key key;                                        // the account's
    std::span<const store::ProviderBatch> batches;  // all that there are
    bool must_stop = false;                         // its unfinished calls are no longer to wait
  };
  enum class Progress : std::uint8_t {
    moved,    // and can go on at once
    waiting,  // for the provider
    blocked,  // by another batch of ours
  };

  // Keeps `batch` as it is stored.
  Errand(Setup setup, store::ProviderBatch& batch);

  // Requires a batch that is no longer gathering. After an error, its stored state says what to do next.
  Result<Progress> run();

 private:
  Result<Progress> send();
  Result<Progress> split();
  Result<Progress> upload();
  Result<Progress> create();
  Result<Progress> take_rejection(const Error& error);
  Result<Progress> handle_permanent_rejection(std::string_view cause);
  Result<Progress> handle_missing_file(const Error& error);
  Result<Progress> handle_invalid_lines(const Error& error);
  Result<Progress> handle_size_error(const Error& error);
  Result<Progress> handle_full_queue(const Error& error);
  Result<Progress> find_upload();
  Result<Progress> find_creation();
  Result<bool> adopt_lost_batch();
  Result<Progress> watch();
  Result<Progress> handle_poll_error(const Error& error);
  Result<Progress> read(const backend::RemoteBatch& remote);
  Result<> handle_download_error(const Error& error, bool has_replies);
  Result<Progress> clean_up();

  Result<Progress> move_to(store::ProviderBatch::State state);
  Result<Progress> finish(bool is_withdrawn);
  Result<> prepare_resubmission(std::span<const std::pair<Id, store::LineReply>> replies = {});
  config::BatchApi get_settings() const { return setup_.pool.batch_api.value_or(config::BatchApi()); }
  void give_up_input_file();
  Result<> remove(std::string_view leftover);
  std::int64_t tokens_queued_by_others() const;
  backend::BatchLines lines() const;
  std::optional<Id> call_of(std::string_view line_id) const;

  Setup setup_;
  store::ProviderBatch& batch_;
  const std::string name_;  // in its file's name and its lines' ids
};

// Stores the keeper's part of the batch, with whatever `also` writes.
Result<> save(store::Database& database, store::ProviderBatch& batch,
              const std::function<void(store::Sql&)>& also = {});

}  // namespace otium::engine
