#include "cli/server.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "cli/display.h"

namespace otium::cli {
namespace {

// The server reads a whole batch file, or copies a whole run set, before it answers.
constexpr Duration reply_timeout = 30min;

std::string list_faults(const Json& error) {
  std::string text;
  for (const Json& fault : error["errors"].elements()) {
    const std::string line = fault["line"].is_null() ? "" : fmt::format("line {}: ", fault["line"].digits());
    text += fmt::format("\n  {}{} [{}]", line, fault["message"].text(), fault["code"].text());
  }
  for (const Json& verdict : error["verdicts"].elements()) text += "\n  " + as_verdict(verdict);
  return text;
}

}  // namespace

Server::Server(SignIn sign_in)
    : sign_in_(std::move(sign_in)), client_({.max_reply_bytes = std::size_t{1} << 30}) {}

Result<Json> Server::post(std::string_view path, const Json& body) {
  return send(call("POST", path, body.dump()));
}

Result<Json> Server::patch(std::string_view path, const Json& body) {
  return send(call("PATCH", path, body.dump()));
}

Result<Json> Server::post_once(std::string_view path, const Json& body) {
  http::Call request = call("POST", path, body.dump());
  request.headers.emplace_back("Idempotency-Key", to_hex(random_bytes(16)));
  http::Reply reply = client_.send(request);
  for (Duration pause = 1s; reply.trouble != http::Reply::Trouble::none && pause < 10s; pause *= 2) {
    std::this_thread::sleep_for(pause);
    reply = client_.send(request);
  }
  return read(reply);
}

Result<Json> Server::list(std::string_view path, const Arguments& arguments, std::string_view rows) {
  constexpr std::int64_t page_size = 100;
  const std::int64_t wanted = TRY(arguments.positive_number("--limit")).value_or(30);
  Json::Array all;
  Json page;
  do {
    std::string query = fmt::format("{}{}limit={}", path, !path.contains('?') ? '?' : '&',
                                    std::min(page_size, wanted - std::ssize(all)));
    if (!all.empty()) query += route("&after={}", all.back()["id"].text());
    page = TRY(get(query));
    all.insert(all.end(), page[rows].elements().begin(), page[rows].elements().end());
  } while (page["has_more"].is_true() && !page[rows].elements().empty() && std::ssize(all) < wanted);
  if (page["first_id"].is_string()) page.set("first_id", all.front()["id"]);
  return page.set(rows, std::move(all));
}

Result<Json> Server::upload_batch_file(const File& file, std::string_view filename) {
  return read(client_.upload(
      call("POST", "/files"),
      {.path = file.path_while_open(), .filename = std::string(filename), .fields = {{"purpose", "batch"}}}));
}

OutputSource Server::download(std::string_view path) {
  return [this, request = call("GET", path)](const tables::ByteSink& sink) -> Result<> {
    Result<> taken;
    const http::Reply reply =
        client_.download(request, [&](std::string_view piece) { return (taken = sink(piece)).has_value(); });
    return !taken || reply.succeeded() ? taken : refusal(reply);
  };
}

http::Call Server::call(std::string method, std::string_view path, std::string body) const {
  http::Call request{.method = std::move(method),
                     .url = fmt::format("{}/v1{}", sign_in_.url, path),
                     .body = std::move(body),
                     .timeout = reply_timeout};
  if (!sign_in_.key.empty()) request.headers.emplace_back("Authorization", "Bearer " + sign_in_.key);
  return request;
}

Result<Json> Server::read(const http::Reply& reply) const {
  if (!reply.succeeded()) return refusal(reply);
  auto answer = parse_json(reply.body, 2 * max_json_depth);
  if (!answer || !answer->is_object()) return refusal(reply);
  return *std::move(answer);
}

Failure Server::refusal(const http::Reply& reply) const {
  if (reply.trouble != http::Reply::Trouble::none) {
    return fail(Fault::unavailable, "unreachable",
                fmt::format("cannot reach {}: {}. Start `otiumd serve`, or name the server with --hostname",
                            sign_in_.url, reply.cause));
  }
  const Fault fault = reply.status >= 500 ? Fault::unavailable : Fault::invalid;
  Json answer = parse_json(reply.body).value_or(Json());
  const Json& error = answer["error"];
  if (!error["message"].is_string()) {
    return fail(fault, "unexpected_answer",
                fmt::format("{} does not answer as Otium does (HTTP {}): {}", sign_in_.url, reply.status,
                            excerpt(trim(reply.body), 100)));
  }
  std::string code(error["code"].text());
  std::string message = error["errors"].elements().empty()
                            ? fmt::format("{} [{}]", error["message"].text(), code)
                            : "the batch is refused:";
  message += list_faults(error);
  if (reply.status == 401) {
    message =
        sign_in_.key.empty()
            ? fmt::format("not signed in to {}; run `otiumctl auth login`, or set OTIUM_TOKEN", sign_in_.url)
            : fmt::format("{} does not accept the key from {} [{}]", sign_in_.url, sign_in_.key_source, code);
  }
  return Failure(Error{fault, std::move(code), std::move(message), {}, std::move(answer)});
}

std::string route(std::string_view pattern, std::string_view first, std::string_view second) {
  return fmt::format(fmt::runtime(pattern), http::url_encode(first), http::url_encode(second));
}

std::string workflow_route(std::string_view reference) {
  const std::size_t at = reference.find('@');
  return route("/workflows/{}/{}", reference.substr(0, at),
               at == std::string_view::npos ? "latest" : reference.substr(at + 1));
}

}  // namespace otium::cli
