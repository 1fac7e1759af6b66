#include "backend/batches/openai_batches.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "backend/urls.h"
#include "base/text.h"
#include "http/client.h"

namespace otium::backend {
namespace {

std::string filename_of(std::string_view name) { return fmt::format("otium-{}.jsonl", name); }

// Azure may write it with a capital.
std::string status_of(const Json& object) { return to_lower(object["status"].text()); }

ResultLine parse_openai_result(JsonText line) {
  const JsonText response = line["response"];
  const std::int64_t status = response["status_code"].parse().integer().value_or(0);
  if (status < 200 || status > 599) return {};
  return {static_cast<int>(status), response["body"]};
}

class OpenAiBatches final : public BatchApi, FileApi {
 public:
  OpenAiBatches(const ProviderClient& client, plan::Endpoint endpoint, bool is_azure)
      : client_(client), endpoint_(plan::path_of(endpoint)), is_azure_(is_azure) {
    if (is_azure) endpoint_ = without_version(endpoint_);
  }

  FileApi* files() override { return this; }

  // JSON holds no CR, so no line can be taken for the form's boundary.
  Result<std::string> upload(const BatchLines& lines) override {
    const BodyFormat form{
        .content_type = "multipart/form-data; boundary=" + lines.name,
        .opening = fmt::format("--{0}\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nbatch\r\n"
                               "--{0}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{1}\"\r\n"
                               "Content-Type: application/octet-stream\r\n\r\n",
                               lines.name, filename_of(lines.name)),
        .before_body = fmt::format(R"("method":"POST","url":"{}","body":)", endpoint_),
        .separator = "\n",
        .closing = fmt::format("\n\r\n--{}--\r\n", lines.name)};
    return client_.id_of(TRY(client_.post_lines("/files", lines, form)));
  }

  Result<std::optional<std::string>> find_file(std::string_view name) override {
    std::optional<std::string> found;
    TRY(client_.list("/files?purpose=batch", "after", [&](const Json& file) {
      if (file["filename"].text() == filename_of(name)) found = file["id"].text();
      return !found;
    }));
    return found;
  }

  std::string as_leftover(std::string_view file) const override { return "/files/" + http::url_encode(file); }

  Result<std::string> create(const BatchLines& /*lines*/, std::string_view input_file) override {
    if (is_azure_) TRY(await_processing(input_file));
    const Json request =
        Json::object({{"input_file_id", input_file}, {"endpoint", endpoint_}, {"completion_window", "24h"}});
    return client_.id_of(TRY(client_.post("/batches", request)));
  }

  // One that has failed ran nothing, and may be an earlier try with the same file.
  Result<std::optional<std::string>> find(const LostBatch& lost) override {
    std::optional<std::string> found;
    TRY(client_.list("/batches?limit=100", "after", [&](const Json& batch) {
      if (batch["input_file_id"].text() == lost.input_file && status_of(batch) != "failed")
        found = batch["id"].text();
      return !found && read_time(batch["created_at"]).value_or(never) >= lost.asked_from - 24h;
    }));
    return found;
  }

  Result<RemoteBatch> poll(std::string_view id) override {
    const Json batch = TRY(client_.get("/batches/" + http::url_encode(id)));
    const std::string status = status_of(batch);
    const std::int64_t succeeded = batch["request_counts"]["completed"].integer().value_or(0);
    RemoteBatch remote{.finished = succeeded};
    if (status == "cancelling" || status == "canceling") remote.state = RemoteBatch::State::ending;
    constexpr std::array endings{"completed", "failed", "expired", "cancelled", "canceled"};
    if (!std::ranges::contains(endings, status)) return remote;

    for (const char* key : {"output_file_id", "error_file_id"}) {
      if (batch[key].text().empty()) continue;
      remote.leftovers.push_back(as_leftover(batch[key].text()));
      remote.results.push_back(remote.leftovers.back() + "/content");
    }
    // The files' ids can appear a little after the final status.
    const bool lacks_files = succeeded > 0 ? batch["output_file_id"].text().empty()
                                           : status == "completed" && remote.results.empty();
    remote.state = lacks_files ? RemoteBatch::State::ending : RemoteBatch::State::ended;
    if (status == "failed" && remote.results.empty())
      remote.rejection = client_.rejection(batch["errors"]["data"]);
    return remote;
  }

  Result<> cancel(std::string_view id) override {
    TRY(client_.post(fmt::format("/batches/{}/cancel", http::url_encode(id)), {}));
    return {};
  }

  Result<> download(std::string_view result, const LineReader& reader) override {
    return client_.get_lines(result, parse_openai_result, reader);
  }

  Result<> remove(std::string_view leftover) override { return client_.remove(leftover); }

 private:
  Result<> await_processing(std::string_view file) {
    const Result<Json> found = client_.get(as_leftover(file));
    const std::string status = found ? status_of(*found) : "";
    if (!found && found.error().code != batch_error::uncertain) return Failure(found.error());
    if (found && status != "pending" && status != "running") return {};
    return client_.failure(batch_error::not_now, "has yet to process the file");
  }

  ProviderClient client_;
  std::string_view endpoint_;
  bool is_azure_;
};

}  // namespace

std::unique_ptr<BatchApi> openai_batches(const ProviderClient& client, plan::Endpoint endpoint,
                                         bool is_azure) {
  return std::make_unique<OpenAiBatches>(client, endpoint, is_azure);
}

}  // namespace otium::backend
