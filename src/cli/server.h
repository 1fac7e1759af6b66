#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "cli/results.h"
#include "cli/sign_in.h"
#include "http/client.h"

namespace otium::cli {

// A client of otiumd's API. Paths start after /v1. A refusal is an Error with the API's code, a message that
// lists every fault, and the whole answer as its details.
class Server {
 public:
  explicit Server(const Arguments& arguments) : Server(find_sign_in(arguments)) {}
  explicit Server(SignIn sign_in);

  Result<Json> get(std::string_view path) { return send(call("GET", path)); }
  Result<Json> remove(std::string_view path) { return send(call("DELETE", path)); }
  Result<Json> post(std::string_view path, const Json& body = Json::object());
  Result<Json> patch(std::string_view path, const Json& body);

  // A POST that the server carries out only once however often it arrives, which makes it safe to send again
  // when the connection fails.
  Result<Json> post_once(std::string_view path, const Json& body);

  // As many pages of a list as the --limit option asks for, joined into one.
  Result<Json> list(std::string_view path, const Arguments& arguments, std::string_view rows = "data");

  Result<Json> upload_batch_file(const File& file, std::string_view filename);
  OutputSource download(std::string_view path);  // this object must outlive the result

 private:
  http::Call call(std::string method, std::string_view path, std::string body = {}) const;
  Result<Json> send(const http::Call& call) { return read(client_.send(call)); }
  Result<Json> read(const http::Reply& reply) const;
  Failure refusal(const http::Reply& reply) const;

  SignIn sign_in_;
  http::Client client_;
};

inline constexpr Parameter limit_option = option("--limit", "N", "Show at most N (default: 30)");

// "/runs/run_1/nodes" from ("/runs/{}/nodes", "run_1"). Each word is percent-encoded.
std::string route(std::string_view pattern, std::string_view first, std::string_view second = {});
std::string workflow_route(std::string_view reference);  // of "name" or "name@3"

}  // namespace otium::cli
