#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/journal.h"
#include "store/open_set.h"
#include "store/provider/batches.h"

// The calls in provider batches. A call's row is inserted by the commit that stores the task's handover, and
// deleted by the commit that stores what came of it, so each is collected exactly once.
namespace otium::store {

struct ProviderCall {
  Id id = 0;  // the journal key of its handover
  Id run_set = 0;
  Id slice = 0;
  core::TaskId task;
  Money stake;  // the most that it is known to cost
};

// One run set's new calls for one target.
struct Submissions {
  struct Line {
    ProviderCall call;
    std::string body;
    std::int64_t tokens = 0;
    std::optional<std::int64_t> request;  // as in requests_in_flight.h, if its answer may serve other tasks
  };

  std::shared_ptr<const OpenSet> set;
  BatchTarget target;
  DirectPlan direct;
  std::int64_t max_lines = 0;  // of a batch
  std::int64_t max_bytes = 0;
  std::vector<Line> lines;
};

// No provider's line takes more than this beside the request's body.
inline constexpr std::int64_t most_bytes_around_body = 128;

// A task that waits for the batch that has an equal request.
struct Follower {
  ProviderCall call;
  Id batch = 0;
};

struct SubmittedRequest {
  Id batch = 0;
  Id run_set = 0;
  Instant latest_start;
};

struct LineReply {
  int status = 0;  // of HTTP; 0 when there is none
  std::string body;
};

// A call that its batch is done with.
struct DueCall {
  std::shared_ptr<const ProviderBatch> batch;
  ProviderCall call;
  std::size_t request_bytes = 0;  // 0 for a follower
  LineReply reply;
};

struct SubmittedCount {
  int step = 0;
  std::int64_t calls = 0;
  Money stake;
};

// For an engine's commit. All but the first require the lock on the engines. A batch that is full is ready.
void insert_lines(Sql& sql, const Submissions& submissions);
void insert_calls(Sql& sql, const Submissions& submissions, Instant now);
void insert_followers(Sql& sql, std::span<const Follower> followers);
void delete_calls(Sql& sql, std::span<const ProviderCall> calls);

// Where a request is in several batches, gives the one that is given up first.
std::map<std::int64_t, SubmittedRequest> find_submitted_requests(Sql& sql,
                                                                 std::span<const std::int64_t> requests);
std::vector<SubmittedCount> read_submitted_counts(Sql& sql, Id run_set);

// A reply that cannot be decrypted is no reply.
LineReply read_reply(Sql& sql, const Key& key, Id call);

// The ids and bodies of the batch's next requests after the call `after`, about a megabyte of them.
std::vector<std::pair<Id, std::string>> read_requests(Sql& sql, const Key& key, Id batch, Id after);

// Of two replies to one call the first stays, unless only the second is a success.
void store_reply(Sql& sql, const Key& key, Id call, const LineReply& reply);

// Returns the ids of the batch's calls, in the order of its lines.
std::vector<Id> read_call_ids(Sql& sql, Id batch);

// Moves the calls that have a reply into a new batch that is due. Requires the lock on the engines.
void split_off_replies(Sql& sql, const ProviderBatch& batch);

// Recomputes and stores `lines`, `bytes` and `tokens` from the calls that remain in the batch.
void recount_batch(Sql& sql, ProviderBatch& batch);

// Moves the batch's first calls, at least one and else no more than `tokens` of them, into a new batch that
// is ready. Requires a batch with two lines or more, and the lock on the engines.
void split_off(Sql& sql, ProviderBatch batch, std::int64_t tokens);

}  // namespace otium::store
