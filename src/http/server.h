#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "http/message.h"
#include "http/workers.h"

namespace otium::http {

// A request up to its body.
struct RequestHead {
  std::string method;
  std::string path;  // percent-decoded
  Headers query;     // likewise
  Headers headers;   // names in lower case
  std::optional<std::int64_t> content_length;

  std::optional<std::string_view> header(std::string_view lower_case_name) const;
  std::optional<std::string_view> parameter(std::string_view name) const;
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;

  // When set, it gives the body piece by piece, as fast as the client takes it, and an empty piece at the
  // end. A failure breaks the connection, so that the client cannot take a part for the whole.
  std::function<Result<std::string>()> stream;
  std::optional<std::int64_t> stream_bytes;  // its length, where that is known
  std::int64_t stream_state_bytes = 0;       // about how much memory `stream` keeps between pieces
};

// Answers one request. Its methods are called one at a time, and it lives until the response has been sent or
// the client has gone away, which may be before `finish`. It is destroyed on a worker.
class Responder {
 public:
  virtual ~Responder() = default;

  // Where the next call of the methods below, or of the response's stream, is to run. It must not block.
  virtual WorkQueue queue() = 0;

  // These may block. A response from `begin` or `receive` refuses the rest of the body.
  virtual std::optional<Response> begin() = 0;
  virtual std::optional<Response> receive(std::string_view piece) = 0;
  virtual Response finish() = 0;
};

// One thread moves the bytes of every connection, so a worker never waits for a client.
class Server {
 public:
  using Handler = std::function<std::unique_ptr<Responder>(RequestHead)>;  // must not block

  struct Options {
    std::string listen;           // HOST:PORT; port 0 picks a free one
    std::string certificate_pem;  // this and the key turn TLS on
    std::string key_pem;
    Duration idle_timeout = 60s;
    Duration drain_timeout = 10s;
    unsigned max_connections = 2048;  // at the limit, the one that has been quiet longest makes room
  };

  static Result<std::unique_ptr<Server>> start(Options options, Handler handler);

  // Drains: accepts no more connections, and gives requests under way `drain_timeout` to end.
  ~Server();

  const std::string& address() const;  // HOST:PORT, with the real port

 private:
  struct State;
  explicit Server(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace otium::http
