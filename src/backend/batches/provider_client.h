#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "backend/batches/batch_api.h"
#include "backend/batches/json_lines.h"

namespace otium::backend {

// How lines are joined into one body: `opening`, the lines with `separator` between them, and `closing`. A
// line is an object with `custom_id`, and then `before_body` and the request's body.
struct BodyFormat {
  std::string content_type;
  std::string opening;
  std::string before_body;
  std::string separator;
  std::string closing;
};

// The reply in one line of a batch's results. `status` is 0 for a line that was not run or is malformed.
struct ResultLine {
  int status = 0;
  JsonText body;
};
using ResultLineParser = std::function<ResultLine(JsonText line)>;

// Calls to a provider's API, with failures as the codes in `batch_error`. Paths are given without their /v1.
class ProviderClient {
 public:
  ProviderClient(const Dialect& dialect, const Server& server, http::Transport& transport)
      : dialect_(dialect), server_(server), transport_(transport) {}

  Result<Json> get(std::string_view path);
  Result<Json> post(std::string_view path, const Json& body);
  Result<Json> post_lines(std::string_view path, const BatchLines& lines, const BodyFormat& format);
  Result<> remove(std::string_view path);

  // Reads a batch's results, and resumes an interrupted download with a range request. A line that exceeds
  // `max_result_line_bytes` is read as an HTTP 413 error.
  Result<> get_lines(std::string_view path, const ResultLineParser& parse_line, const LineReader& reader);

  // Reads a list that has the newest first, until `reader` gives false. `cursor` is the name of the parameter
  // that asks for what follows an id. `path` has a query.
  Result<> list(std::string_view path, std::string_view cursor,
                const std::function<bool(const Json&)>& reader);

  // The `id` of what a request has created.
  Result<std::string> id_of(const Json& created) const;
  // For the list of errors of a batch that failed.
  Error rejection(const Json& errors) const;
  Failure failure(std::string_view code, std::string_view what) const;

 private:
  http::Call call_to(std::string_view method, std::string_view path) const;
  Result<> check(const http::Reply& reply) const;
  Result<Json> read(const http::Reply& reply) const;
  Result<> download_lines(std::string_view path, LineBuffer& buffer);

  const Dialect& dialect_;
  Server server_;
  http::Transport& transport_;
};

// A time as providers write it: seconds since 1970, or RFC 3339 in UTC.
std::optional<Instant> read_time(const Json& time);

// Our clock and the provider's are taken to differ by no more than this.
inline constexpr Duration most_clock_skew = 10min;

}  // namespace otium::backend
