#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "http/message.h"
#include "http/transport.h"

namespace otium::http {

struct ClientOptions {
  std::string ca_file;                    // trusted instead of the system's authorities
  std::vector<std::string> egress_allow;  // the private ranges that guarded calls may reach
  std::size_t max_reply_bytes = max_answer_bytes;
  std::function<bool()> is_cancelled;  // asked at least once a second; true ends the call as `broken`
};

// A multipart form whose part "file" is streamed from disk.
struct Upload {
  std::string path;
  std::string filename;                                               // what the server is told
  std::vector<std::pair<std::string, std::string>> fields;            // sent ahead of the file
  std::function<void(std::int64_t sent, std::int64_t total)> report;  // optional
};

// One blocking call at a time, over a connection that is kept between calls. Not for two threads at once.
// A call with a body and no Content-Type is sent as JSON.
class Client {
 public:
  // Takes the next piece of a body. False ends the call as `broken`.
  using Sink = std::function<bool(std::string_view)>;

  explicit Client(ClientOptions options = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  Reply send(const Call& call);
  Reply send(const Call& call, const StreamedBody& body);  // in place of `call.body`

  // For these two, `call.timeout` bounds a silence and not the whole transfer.
  Reply upload(const Call& call, const Upload& upload);
  // A 2xx body goes to `sink`, whatever its size; any other is left in the reply.
  Reply download(const Call& call, const Sink& sink);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Percent-encodes `text` for a path segment or a query value.
std::string url_encode(std::string_view text);

}  // namespace otium::http
