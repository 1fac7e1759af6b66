#include "backend/batches/anthropic_batches.h"

#include <algorithm>
#include <map>

#include "http/client.h"

namespace otium::backend {
namespace {

std::string path_of_batch(std::string_view id) { return "/messages/batches/" + http::url_encode(id); }

std::int64_t count_requests(const Json& batch) {
  constexpr std::int64_t plausible = 1'000'000'000;
  std::int64_t total = 0;
  for (const auto& [outcome, count] : batch["request_counts"].members())
    total += std::clamp<std::int64_t>(count.integer().value_or(0), 0, plausible);
  return total;
}

// A line has the error, but not the status that a direct call would have had with it.
int status_of_error(const Json& reply) {
  static const std::map<std::string_view, int> statuses{
      {"invalid_request_error", 400}, {"authentication_error", 401}, {"billing_error", 402},
      {"permission_error", 403},      {"not_found_error", 404},      {"request_too_large", 413},
      {"rate_limit_error", 429},      {"overloaded_error", 529}};
  const auto found = statuses.find(reply["error"]["type"].text());
  return found == statuses.end() ? 500 : found->second;
}

ResultLine parse_anthropic_result(JsonText line) {
  const JsonText result = line["result"];
  const Json type = result["type"].parse();
  if (type.text() == "succeeded") return {200, result["message"]};
  if (type.text() != "errored") return {};
  return {status_of_error(result["error"].parse()), result["error"]};
}

class AnthropicBatches final : public BatchApi {
 public:
  explicit AnthropicBatches(const ProviderClient& client) : client_(client) {}

  FileApi* files() override { return nullptr; }

  Result<std::string> create(const BatchLines& lines, std::string_view /*input_file*/) override {
    const BodyFormat json{.content_type = "application/json",
                          .opening = R"({"requests":[)",
                          .before_body = R"("params":)",
                          .separator = ",",
                          .closing = "]}"};
    return client_.id_of(TRY(client_.post_lines("/messages/batches", lines, json)));
  }

  // Of those with the right size and age, the one that was created nearest to the request.
  Result<std::optional<std::string>> find(const LostBatch& lost) override {
    std::optional<std::string> found;
    Duration nearest = Duration::max();
    TRY(client_.list("/messages/batches?limit=100", "after_id", [&](const Json& batch) {
      const Instant created = read_time(batch["created_at"]).value_or(lost.asked_from);
      if (created < lost.asked_from - most_clock_skew) return false;
      const Duration distance = std::chrono::abs(created - lost.asked_from);
      if (count_requests(batch) == lost.lines && created <= lost.asked_until + most_clock_skew &&
          !std::ranges::contains(lost.others, batch["id"].text()) && distance < nearest) {
        found = batch["id"].text();
        nearest = distance;
      }
      return true;
    }));
    return found;
  }

  // The results are read from the pool's own address, so that its key goes nowhere else.
  Result<RemoteBatch> poll(std::string_view id) override {
    const Json batch = TRY(client_.get(path_of_batch(id)));
    const std::string_view status = batch["processing_status"].text();
    RemoteBatch remote{.finished = batch["request_counts"]["succeeded"].integer().value_or(0)};
    if (status == "canceling") remote.state = RemoteBatch::State::ending;
    if (status != "ended") return remote;
    remote.state = RemoteBatch::State::ended;
    remote.results = {path_of_batch(id) + "/results"};
    remote.leftovers = {path_of_batch(id)};
    return remote;
  }

  Result<> cancel(std::string_view id) override {
    TRY(client_.post(path_of_batch(id) + "/cancel", {}));
    return {};
  }

  Result<> download(std::string_view result, const LineReader& reader) override {
    return client_.get_lines(result, parse_anthropic_result, reader);
  }

  Result<> remove(std::string_view leftover) override { return client_.remove(leftover); }

 private:
  ProviderClient client_;
};

}  // namespace

std::unique_ptr<BatchApi> anthropic_batches(const ProviderClient& client) {
  return std::make_unique<AnthropicBatches>(client);
}

}  // namespace otium::backend
