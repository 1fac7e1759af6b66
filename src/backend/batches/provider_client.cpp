#include "backend/batches/provider_client.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include <fmt/core.h>

#include "backend/batches/batch_errors.h"
#include "base/text.h"
#include "http/client.h"

namespace otium::backend {
namespace {

constexpr Duration longest_small_call = 1min;

void append_line(std::string& out, std::string_view id, std::string_view body, const BodyFormat& format) {
  out.append(R"({"custom_id":")")
      .append(id)
      .append("\",")
      .append(format.before_body)
      .append(body)
      .append("}");
}

std::int64_t size_of(const BatchLines& lines, const BodyFormat& format) {
  std::string empty_line;
  append_line(empty_line, "", "", format);
  return std::ssize(format.opening) + lines.count * (std::ssize(empty_line) + lines.id_bytes) +
         lines.body_bytes + (lines.count - 1) * std::ssize(format.separator) + std::ssize(format.closing);
}

}  // namespace

http::Call ProviderClient::call_to(std::string_view method, std::string_view path) const {
  http::Call call = dialect_.make_request(server_, method, fmt::format("/v1{}", path));
  call.timeout = std::min(server_.timeout, longest_small_call);
  return call;
}

Failure ProviderClient::failure(std::string_view code, std::string_view what) const {
  return Failure(make_batch_error(server_, code, what));
}

Error ProviderClient::rejection(const Json& errors) const { return read_failed_batch(server_, errors); }

Result<> ProviderClient::check(const http::Reply& reply) const {
  if (reply.succeeded()) return {};
  return Failure(read_batch_error(server_, reply));
}

Result<Json> ProviderClient::read(const http::Reply& reply) const {
  TRY(check(reply));
  auto body = parse_json(reply.body);
  if (!body || !body->is_object()) return failure(batch_error::uncertain, "replied with no JSON object");
  return *std::move(body);
}

Result<std::string> ProviderClient::id_of(const Json& created) const {
  if (created["id"].text().empty()) return failure(batch_error::uncertain, "replied without an id");
  return excerpt(created["id"].text());
}

Result<Json> ProviderClient::get(std::string_view path) {
  return read(transport_.send(call_to("GET", path)));
}

Result<Json> ProviderClient::post(std::string_view path, const Json& body) {
  http::Call call = call_to("POST", path);
  if (!body.is_null()) call.body = body.dump();
  return read(transport_.send(call));
}

Result<> ProviderClient::remove(std::string_view path) {
  return check(transport_.send(call_to("DELETE", path)));
}

// A body that breaks off is not taken, so an error of `lines` is passed on as it is.
Result<Json> ProviderClient::post_lines(std::string_view path, const BatchLines& lines,
                                        const BodyFormat& format) {
  http::Call call = call_to("POST", path);
  call.timeout = server_.timeout;
  call.headers.emplace_back("Content-Type", format.content_type);
  std::optional<Error> unreadable;
  bool is_first = true;
  const auto next_piece = [&]() -> std::optional<std::string> {
    const auto page = lines.next();
    if (!page) {
      unreadable = page.error();
      return std::nullopt;
    }
    std::string piece = page->empty() ? format.closing : "";
    for (const auto& [id, body] : *page) {
      piece += std::exchange(is_first, false) ? format.opening : format.separator;
      append_line(piece, id, body, format);
    }
    return piece;
  };
  const http::Reply reply = transport_.send(call, {size_of(lines, format), next_piece});
  if (unreadable) return Failure(*std::move(unreadable));
  return read(reply);
}

Result<> ProviderClient::download_lines(std::string_view path, LineBuffer& buffer) {
  constexpr int range_not_satisfiable = 416;
  http::Call call = call_to("GET", path);
  for (std::int64_t received_bytes = 0;; call.range_start = received_bytes) {
    Result<> added;
    const http::Reply reply = transport_.download(call, [&](std::string_view chunk) {
      received_bytes += std::ssize(chunk);
      added = buffer.add(chunk);
      return added.has_value();
    });
    TRY(std::move(added));
    if (reply.succeeded() || (call.range_start > 0 && reply.status == range_not_satisfiable))
      return buffer.end_line();
    if (received_bytes > call.range_start) continue;
    if (received_bytes == 0 || reply.trouble != http::Reply::Trouble::broken) return check(reply);
    return failure(batch_error::unreadable,
                   fmt::format("closes the connection at byte {} of the results", received_bytes));
  }
}

Result<> ProviderClient::get_lines(std::string_view path, const ResultLineParser& parse_line,
                                   const LineReader& reader) {
  LineBuffer buffer([&](JsonText line, bool is_truncated) -> Result<> {
    const Json id = line["custom_id"].parse();
    if (!is_truncated) {
      const auto [status, body] = parse_line(line);
      return reader(id.text(), status, std::string(body.text));
    }
    const std::string description =
        "returned a result line larger than " + format_bytes(max_result_line_bytes);
    if (!id.is_string()) return failure(batch_error::unreadable, description);
    const Json error =
        Json::object({{"message", "The provider " + description}, {"code", "result_too_large"}});
    return reader(id.text(), 413, Json::object({{"error", error}}).dump());
  });
  return download_lines(path, buffer);
}

Result<> ProviderClient::list(std::string_view path, std::string_view cursor,
                              const std::function<bool(const Json&)>& reader) {
  for (std::string after;;) {
    const Json page = TRY(get(fmt::format("{}{}", path, after)));
    const Json::Array& listed = page["data"].elements();
    if (!page["data"].is_array()) return failure(batch_error::uncertain, "replied without a list");
    if (!std::ranges::all_of(listed, reader) || listed.empty() || !page["has_more"].is_true()) return {};
    std::string next = fmt::format("&{}={}", cursor, http::url_encode(listed.back()["id"].text()));
    if (std::exchange(after, next) == next)
      return failure(batch_error::uncertain, "repeats a page of its list");
  }
}

std::optional<Instant> read_time(const Json& time) {
  constexpr std::int64_t latest_second = std::int64_t{1} << 36;
  if (const auto seconds = time.integer(); seconds >= 0 && seconds < latest_second)
    return Instant(std::chrono::seconds(*seconds));
  std::tm parts{};
  if (!::strptime(std::string(time.text()).c_str(), "%Y-%m-%dT%H:%M:%S", &parts)) return std::nullopt;
  return Instant(std::chrono::seconds(::timegm(&parts)));
}

}  // namespace otium::backend
