#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/dialect.h"
#include "base/result.h"
#include "http/transport.h"

// The Batch APIs of hosted providers. A line's request and its reply are those of a direct call, so the
// pool's dialect writes and reads them.
namespace otium::backend {

// The codes of the errors below. Their messages never quote a key or a prompt.
namespace batch_error {
inline constexpr std::string_view not_now = "provider_not_now";      // nothing was done; it may work later
inline constexpr std::string_view uncertain = "provider_uncertain";  // it may have been done
inline constexpr std::string_view refused = "provider_refused";      // nothing was done, and will not be
inline constexpr std::string_view unknown = "provider_unknown";      // there is no such thing
// Nothing was done, as too many tokens are queued. `details["limit"]` has the most, if the provider said.
inline constexpr std::string_view queue_full = "provider_queue_full";
// The batch did not run, because the provider cannot find its input file.
inline constexpr std::string_view file_missing = "provider_file_missing";
// The batch did not run, because the request exceeds the provider's size limit.
inline constexpr std::string_view too_large = "provider_too_large";
// The batch did not run, because some lines failed validation. `details["lines"]` has an {index, body} for
// each: its index from 0, and the error body of a direct call.
inline constexpr std::string_view invalid_lines = "provider_invalid_lines";
// A download cannot get past some byte. The complete lines before that byte were read.
inline constexpr std::string_view unreadable = "provider_unreadable";
}  // namespace batch_error

// A batch's requests, which are read a page at a time. All their ids have the same length.
struct BatchLines {
  struct Line {
    std::string id;
    std::string body;
  };

  std::string name;  // of letters and digits, and no other batch's
  std::int64_t count = 0;
  std::int64_t id_bytes = 0;                        // of each
  std::int64_t body_bytes = 0;                      // of all
  std::function<Result<std::vector<Line>>()> next;  // an empty page ends them
};

struct RemoteBatch {
  enum class State : std::uint8_t { running, ending, ended };
  State state = State::running;
  std::int64_t finished = 0;
  std::optional<Error> rejection;      // why it ended without running at all
  std::vector<std::string> results;    // to `download`, once it has ended
  std::vector<std::string> leftovers;  // to `remove` after that
};

// What is known of a batch whose creation was asked for, and not confirmed.
struct LostBatch {
  std::string_view input_file;
  std::int64_t lines = 0;
  Instant asked_from;  // the request can have arrived only between these two
  Instant asked_until;
  std::span<const std::string> others;  // ids that it is known not to have
};

// Takes a line's id, and its reply as a direct call would have had it. The status is 0 for a line that was
// not run. An error ends the download.
using LineReader = std::function<Result<>(std::string_view id, int status, std::string body)>;

// Where a batch's lines go up as a file first.
class FileApi {
 public:
  // These two give the file's id.
  virtual Result<std::string> upload(const BatchLines& lines) = 0;
  virtual Result<std::optional<std::string>> find_file(std::string_view name) = 0;
  virtual std::string as_leftover(std::string_view file) const = 0;

 protected:
  ~FileApi() = default;
};

// One provider's Batch API, for one endpoint. Every function blocks until the provider has replied.
class BatchApi {
 public:
  virtual ~BatchApi() = default;

  // Null where `create` sends the lines itself. With no file to know a batch by, `find` can only guess.
  virtual FileApi* files() = 0;

  // Gives the batch's id. No provider recognises a repeat of this request.
  virtual Result<std::string> create(const BatchLines& lines, std::string_view input_file) = 0;
  virtual Result<std::optional<std::string>> find(const LostBatch& lost) = 0;

  virtual Result<RemoteBatch> poll(std::string_view id) = 0;
  virtual Result<> cancel(std::string_view id) = 0;

  virtual Result<> download(std::string_view result, const LineReader& reader) = 0;
  virtual Result<> remove(std::string_view leftover) = 0;
};

// The kinds of pool that have one.
inline constexpr std::string_view kinds_with_batch_api = "openai, azure, anthropic and groq";
bool has_batch_api(const Dialect& dialect);

// Returns `configured_bytes`, or the provider's limit on a batch's file if that is lower than the default.
std::int64_t get_max_batch_bytes(const Dialect& dialect, std::int64_t configured_bytes);

// Null for a dialect that has none. It borrows the transport and the server's strings.
std::unique_ptr<BatchApi> open_batch_api(const Dialect& dialect, const Server& server,
                                         plan::Endpoint endpoint, http::Transport& transport);

}  // namespace otium::backend
