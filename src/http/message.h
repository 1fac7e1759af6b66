#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"

namespace otium::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

inline constexpr std::size_t max_answer_bytes = std::size_t{16} << 20;

// A call that we make. Redirects are never followed.
struct Call {
  std::string method = "POST";
  std::string url;
  Headers headers;
  std::string body;
  Duration timeout = 60s;
  bool guarded = false;  // a user chose the URL, so the egress rules judge the address that it resolves to
  bool discards_reply_body = false;   // only the status matters, so the body takes no memory
  std::string ca_file;                // trusted instead of the system's authorities
  std::size_t extra_reply_bytes = 0;  // by which its reply may pass the caller's limit
  // Normally a request is sent again when a reused connection closes without a response. The server may have
  // processed the first one, so with this flag the call ends as `broken` instead.
  bool forbids_resend = false;
  // For a download, the offset of the first byte that the sink receives, whether or not the server supports
  // range requests.
  std::int64_t range_start = 0;
};

struct Reply {
  enum class Trouble : std::uint8_t {
    none,
    unreachable,  // no connection was made
    forbidden,    // by the egress rules
    broken,       // the connection ended before the reply did
    timed_out,
    too_large,
  };
  Trouble trouble = Trouble::none;
  std::string cause;  // of the trouble, in words
  int status = 0;
  std::string body;
  Duration retry_after{};  // from Retry-After or retry-after-ms
  Headers rate_headers;    // those with "ratelimit" or "service-tier" in their lower-case names

  bool succeeded() const { return trouble == Trouble::none && status / 100 == 2; }
};

}  // namespace otium::http
