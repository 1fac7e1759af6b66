#include "provider.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "violation.h"

namespace otium::simulation {
namespace {

constexpr Duration batch_lifetime = 24h;
constexpr std::size_t batches_in_page = 3;

http::Reply reply_with(const Json& body) { return {.status = 200, .body = body.dump()}; }

std::string_view between(std::string_view text, std::string_view opening, std::string_view closing) {
  const std::size_t start = text.find(opening);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find(closing));
}

Json parsed(std::string_view text) {
  auto value = parse_json(text);
  require(value.has_value(), "what is sent to a provider is JSON");
  return *std::move(value);
}

}  // namespace

http::Reply make_missing_file_reply() {
  return {.status = 400, .body = R"({"error":{"message":"Cannot find the file.","param":"input_file_id"}})"};
}

std::optional<http::Call> with_body(http::Call call, const http::StreamedBody& body) {
  while (std::ssize(call.body) < body.bytes) {
    const std::optional<std::string> piece = body.next();
    if (!piece) return std::nullopt;
    require(!piece->empty(), "a body is as long as it says");
    call.body += *piece;
  }
  require(std::ssize(call.body) == body.bytes, "a body is as long as it says");
  return call;
}

http::Reply Provider::handle(const http::Call& call, Instant now) {
  for (Batch& batch : batches_) end_if_due(batch, now);
  const std::string url = call.url + "/";
  if (url.contains("/files"))
    return handle_file(call, std::string(between(url, "/files/", "/")), call.url.ends_with("/content"));

  const std::string_view id = between(url, "/batches/", "/");
  if (id.empty() && call.method == "POST") return create(call, now);
  if (id.empty()) return list_batches(between(between(url, "&after", "/"), "=", "&"));
  const auto batch = std::ranges::find(batches_, id, &Batch::id);
  if (batch == batches_.end() || batch->is_deleted) return {.status = 404};
  return handle_batch(call, *batch, between(url, batch->id + "/", "/"), now);
}

std::string Provider::add_file(std::string name, std::string content) {
  std::string id = fmt::format("file-{}", ++files_made_);
  files_[id] = {std::move(name), std::move(content)};
  return id;
}

http::Reply Provider::handle_file(const http::Call& call, const std::string& id, bool wants_content) {
  if (call.method == "POST") {
    const std::string made = add_file(std::string(between(call.body, "filename=\"", "\"")),
                                      std::string(between(call.body, "octet-stream\r\n\r\n", "\r\n")));
    return reply_with(Json::object({{"id", made}}));
  }
  if (id.empty()) {
    Json listed = Json::array();
    for (const auto& [key, file] : files_)
      listed.push_back(Json::object({{"id", key}, {"filename", file.name}}));
    return reply_with(Json::object({{"data", listed}}));
  }
  const auto file = files_.find(id);
  if (file == files_.end()) return {.status = 404};
  if (wants_content) return {.status = 200, .body = file->second.content};
  if (call.method == "DELETE") files_.erase(file);
  return reply_with(Json::object({{"id", id}, {"status", "processed"}}));
}

http::Reply Provider::create(const http::Call& call, Instant now) {
  const Json request = parsed(call.body);
  Batch batch{.id = fmt::format("batch_{}", batches_.size() + 1),
              .input_file = std::string(request["input_file_id"].text()),
              .created_at = now,
              .started_at = now,
              .time = habits_.batch_time()};
  const auto add = [&](const Json& line, std::string_view key) {
    batch.bytes += std::ssize(batch.requests.emplace_back(line["custom_id"].text(), line[key].dump()).second);
  };
  for (const Json& line : request["requests"].elements()) add(line, "params");
  if (!batch.input_file.empty()) {
    if (!files_.contains(batch.input_file)) return make_missing_file_reply();
    std::string_view lines = files_.at(batch.input_file).content;
    for (; !lines.empty(); lines.remove_prefix(lines.find('\n') + 1))
      add(parsed(between(lines, "", "\n")), "body");
  }

  std::int64_t queued = batch.bytes;
  for (const Batch& other : batches_) queued += other.ending.empty() ? other.bytes : 0;
  if (habits_.queue_bytes && queued > *habits_.queue_bytes && !batch.input_file.empty())
    batch.ending = "failed";
  return reply_with(Json::object({{"id", batches_.emplace_back(std::move(batch)).id}}));
}

void Provider::serve_stranger(const http::Call& create, Instant now) {
  this->create(create, now);
  batches_.back().is_strangers = true;
  for (int number = 0; auto& [id, body] : batches_.back().requests) id = fmt::format("theirs-{}", ++number);
}

http::Reply Provider::list_batches(std::string_view after) const {
  Json::Array listed;
  bool has_begun = after.empty();
  for (const Batch& batch : std::views::reverse(batches_)) {
    if (has_begun && !batch.is_deleted) listed.push_back(describe(batch));
    has_begun |= batch.id == after;
  }
  const bool has_more = listed.size() > batches_in_page;
  listed.resize(std::min(listed.size(), batches_in_page));
  return reply_with(Json::object({{"data", std::move(listed)}, {"has_more", has_more}}));
}

http::Reply Provider::handle_batch(const http::Call& call, Batch& batch, std::string_view action,
                                   Instant now) {
  const bool needs_ending = action == "results" || call.method == "DELETE";
  if (needs_ending && batch.ending.empty()) return {.status = 400};
  if (action == "results") return {.status = 200, .body = batch.results};
  if (action == "cancel" && !batch.cancelled_at) batch.cancelled_at = now;
  batch.is_deleted = call.method == "DELETE";
  return reply_with(describe(batch));
}

void Provider::end_if_due(Batch& batch, Instant now) {
  const Instant expires_at = batch.started_at + batch_lifetime;
  const Instant stops_at = std::min(batch.cancelled_at.value_or(never), expires_at);
  const bool completes = batch.started_at + batch.time <= stops_at;
  const Instant ends_at = completes ? batch.started_at + batch.time : stops_at + habits_.cancel_time;
  if (!batch.ending.empty() || now < ends_at) return;
  batch.ending = completes ? "completed" : stops_at == expires_at ? "expired" : "cancelled";

  const std::int64_t size = std::ssize(batch.requests);
  const std::int64_t part = habits_.finishes_lines_evenly ? size * (stops_at - batch.started_at) / 1ms : 0;
  const std::int64_t finished = completes ? size : part / (batch.time / 1ms + 1);
  for (std::int64_t left = size; left > 1; --left)
    std::swap(batch.requests[left - 1], batch.requests[dice_.between(0, left - 1)]);
  for (std::int64_t done = 0; const auto& [id, body] : batch.requests) {
    std::optional<http::Reply> reply;
    if (done++ < finished)
      reply =
          habits_.answer({.url = batch.input_file.empty() ? "/messages" : "/chat/completions", .body = body});
    const bool is_answer = reply && reply->status == 200;
    // With no line at all in its results, nobody could tell whose an Anthropic batch is.
    const std::int64_t fewest = batch.input_file.empty() && done == 1 ? 1 : 0;
    const std::int64_t copies = habits_.garbles() ? std::max(2 * dice_.between(0, 1), fewest) : 1;
    // A line that is denied has not run, and may be submitted again.
    const bool was_run = reply && reply->status != 403 && reply->status != 404;
    if (was_run && !batch.is_strangers) lines_run_.push_back({batch.id, id, is_answer && copies > 0});
    batch.answers += is_answer && copies > 0 ? 1 : 0;
    for (std::int64_t copy = 0; copy < copies; ++copy)
      (is_answer || batch.input_file.empty() ? batch.results : batch.errors) += result_line(batch, id, reply);
  }
  if (batch.input_file.empty()) return;
  if (!batch.results.empty()) batch.results = add_file("output.jsonl", std::move(batch.results));
  batch.errors = add_file("error.jsonl", std::move(batch.errors));
}

std::string Provider::result_line(const Batch& batch, const std::string& id,
                                  const std::optional<http::Reply>& reply) const {
  Json line = Json::object({{"custom_id", id}});
  const Json body = reply ? parse_json(reply->body).value_or(Json()) : Json();
  if (!batch.input_file.empty()) {
    line.set("response", reply ? Json::object({{"status_code", reply->status}, {"body", body}}) : Json());
    line.set("error", reply ? Json() : Json::object({{"code", "batch_" + batch.ending}}));
  } else if (!reply) {
    line.set("result", Json::object({{"type", batch.ending == "expired" ? "expired" : "canceled"}}));
  } else if (reply->status == 200) {
    line.set("result", Json::object({{"type", "succeeded"}, {"message", body}}));
  } else {
    const Json error = Json::object({{"type", reply->status == 400 ? "invalid_request_error" : "api_error"}});
    line.set("result", Json::object({{"type", "errored"}, {"error", Json::object({{"error", error}})}}));
  }
  return line.dump() + "\n";
}

Json Provider::describe(const Batch& batch) const {
  const std::int64_t size = std::ssize(batch.requests);
  const bool is_live = batch.ending.empty();
  if (batch.input_file.empty()) {
    const Json counts = Json::object(
        {{"succeeded", batch.answers}, {is_live ? "processing" : "errored", size - batch.answers}});
    const char* live_status = batch.cancelled_at ? "canceling" : "in_progress";
    return Json::object({{"id", batch.id},
                         {"created_at", rfc3339(batch.created_at)},
                         {"processing_status", is_live ? live_status : "ended"},
                         {"request_counts", counts}});
  }
  const auto or_null = [](const std::string& file) { return file.empty() ? Json() : Json(file); };
  const char* live_status = batch.cancelled_at ? "cancelling" : "in_progress";
  Json described =
      Json::object({{"id", batch.id},
                    {"created_at", unix_seconds(batch.created_at)},
                    {"status", is_live ? live_status : batch.ending},
                    {"input_file_id", batch.input_file},
                    {"output_file_id", or_null(batch.results)},
                    {"error_file_id", or_null(batch.errors)},
                    {"request_counts", Json::object({{"total", size}, {"completed", batch.answers}})}});
  if (batch.ending != "failed") return described;
  const Json error =
      Json::object({{"code", "token_limit_exceeded"},
                    {"message", fmt::format("Enqueued token limit reached. Limit: {} enqueued tokens.",
                                            *habits_.queue_bytes / 4)}});
  return described.set("errors", Json::object({{"data", Json::array({error})}}));
}

void Provider::shift(Duration by) {
  for (Batch& batch : batches_) {
    batch.started_at += by;
    if (batch.cancelled_at) *batch.cancelled_at += by;
  }
}

bool Provider::has_deleted_a_strangers_batch() const {
  return std::ranges::any_of(batches_,
                             [](const Batch& batch) { return batch.is_strangers && batch.is_deleted; });
}

bool Provider::has_customer_data() const {
  return !files_.empty() || std::ranges::any_of(batches_, [](const Batch& batch) {
    return batch.input_file.empty() && !batch.is_strangers && !batch.is_deleted;
  });
}

}  // namespace otium::simulation
