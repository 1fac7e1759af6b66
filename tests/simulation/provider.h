#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "dice.h"
#include "http/transport.h"

namespace otium::simulation {

// A hosted provider's Batch API in virtual time, as OpenAI and Anthropic serve it. It knows nothing of Otium.
// Like them, it runs whatever it is sent, however often.
class Provider {
 public:
  struct Habits {
    std::function<Duration()> batch_time;
    Duration cancel_time{};
    std::function<http::Reply(const http::Call&)> answer;  // as to a direct call
    bool finishes_lines_evenly = true;                     // or else none before the whole batch
    std::function<bool()> garbles = [] { return false; };  // whether a line is missing or repeated
    std::optional<std::int64_t> queue_bytes;               // of live batches; four make a token
  };

  // A line that it has run.
  struct Line {
    std::string batch;
    std::string id;
    bool is_answer = false;  // and it is in the results
  };

  Provider(Habits habits, Dice& dice) : habits_(std::move(habits)), dice_(dice) {}

  http::Reply handle(const http::Call& call, Instant now);

  // Someone else creates a batch with Anthropic, of the same size as that in `create`.
  void serve_stranger(const http::Call& create, Instant now);
  void shift(Duration by);  // the clock was set

  const std::vector<Line>& lines_run() const { return lines_run_; }
  std::int64_t batches_created() const { return std::ssize(batches_); }
  bool has_deleted_a_strangers_batch() const;
  bool has_customer_data() const;  // a file, or with Anthropic a batch

 private:
  struct File {
    std::string name;
    std::string content;
  };
  struct Batch {
    std::string id;
    std::string input_file;  // empty with Anthropic
    std::vector<std::pair<std::string, std::string>> requests;
    std::int64_t bytes = 0;
    Instant created_at;
    Instant started_at;  // the same, unless the clock was set
    Duration time{};
    std::optional<Instant> cancelled_at;
    std::string ending;  // OpenAI's word; empty while it is live
    std::int64_t answers = 0;
    std::string results;  // these two are the ids of files with OpenAI
    std::string errors;
    bool is_strangers = false;
    bool is_deleted = false;
  };

  http::Reply handle_file(const http::Call& call, const std::string& id, bool wants_content);
  http::Reply handle_batch(const http::Call& call, Batch& batch, std::string_view action, Instant now);
  http::Reply create(const http::Call& call, Instant now);
  http::Reply list_batches(std::string_view after) const;
  std::string add_file(std::string name, std::string content);
  void end_if_due(Batch& batch, Instant now);
  std::string result_line(const Batch& batch, const std::string& id,
                          const std::optional<http::Reply>& reply) const;
  Json describe(const Batch& batch) const;

  Habits habits_;
  Dice& dice_;
  std::map<std::string, File> files_;
  std::int64_t files_made_ = 0;
  std::vector<Batch> batches_;
  std::vector<Line> lines_run_;
};

http::Reply make_missing_file_reply();

// The call with its whole body in it; nullopt if that breaks off. Requires that it is as long as it says.
std::optional<http::Call> with_body(http::Call call, const http::StreamedBody& body);

}  // namespace otium::simulation
