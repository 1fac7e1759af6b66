#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "core/answer.h"
#include "plan/endpoint.h"
#include "store/sql/sql.h"

// Where engines and the keeper of provider batches meet. An engine's commit puts calls into a batch that is
// `gathering`. The keeper takes the batch to the provider and back, and stores each step before it takes the
// next. Once the batch is `due`, the owners of the runs collect its calls. Every write here requires the lock
// on the engines.
namespace otium::store {

// Who answers a batch's calls.
struct BatchTarget {
  std::string pool;
  std::string kind;  // of the pool, which says how to read the replies
  std::string model;
  plan::Endpoint endpoint = plan::Endpoint::chat;
  core::AnswererId answerer = 0;

  friend bool operator==(const BatchTarget&, const BatchTarget&) = default;
};

// What a run set needs if its remaining calls must be sent directly.
struct DirectPlan {
  Instant latest_start;  // when to give its provider batches up
  Duration time{};       // for how long those calls would then keep the pool full
};

// Calls of one run set, and so of one account.
struct ProviderBatch {
  // These numbers are stored: add to the end, never reorder.
  enum class State : std::uint8_t {
    gathering,
    ready,
    uploading,  // the provider may have its file
    creating,   // the provider may have the batch
    submitted,
    due,
  };

  Id id = 0;
  Id run_set = 0;
  BatchTarget target;
  Instant opened_at;
  DirectPlan direct;
  std::int64_t lines = 0;
  std::int64_t bytes = 0;  // of the requests' bodies
  std::int64_t tokens = 0;

  // `save_batch` writes these, and `direct.latest_start`.
  std::int64_t revision = 0;
  State state = State::gathering;
  bool is_withdrawn = false;  // its unanswered calls are to be sent directly
  std::string input_file;     // the provider's id for it
  Instant asked_at;           // when the provider was last asked to create it
  std::string remote_id;
  bool is_guess = false;               // `remote_id` was found by its size and age, and may be someone else's
  std::vector<std::string> strangers;  // earlier guesses that were wrong
  std::vector<std::string> leftovers;  // what is still to be deleted at the provider
  std::int64_t finished = 0;           // lines, as the provider last said
  std::string trouble;                 // why it does not move on
  std::optional<Instant> blocked_at;   // When `trouble` last occurred, if only the operator can resolve it.

  // Of its run set.
  Id account = 0;
  Instant set_created_at;
  Instant set_expires_at;
  bool is_set_cancelled = false;
};

std::vector<ProviderBatch> read_batches(Sql& sql);  // oldest first
std::vector<ProviderBatch> read_batches_of_set(Sql& sql, Id run_set);
bool has_batches(Sql& sql);

// Before them stands one with the id 0, for the calls whose batch has gone. Empty when no call is due.
std::vector<std::shared_ptr<const ProviderBatch>> read_due_batches(Sql& sql);

// The batch that gathers the set's calls for the target, which is opened if there is none.
ProviderBatch find_or_open_batch(Sql& sql, Id run_set, const BatchTarget& target, Instant now);
Id open_batch(Sql& sql, Id run_set, const BatchTarget& target, Instant now);

// Writes `lines`, `bytes`, `tokens` and `direct`.
void save_size(Sql& sql, const ProviderBatch& batch);

inline constexpr std::string_view batch_changed = "batch_changed";  // an error's code

// The keeper's fence. It raises the stored revision, and aborts with `batch_changed` unless that was
// `batch.revision`.
void save_batch(Sql& sql, const ProviderBatch& batch);

// Needs no lock.
void save_trouble(Sql& sql, Id batch, std::string_view trouble, std::optional<Instant> blocked_at);

// Does nothing while it has calls that are not collected.
void delete_batch(Sql& sql, Id batch);

}  // namespace otium::store
