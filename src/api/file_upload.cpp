#include "api/file_upload.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "http/multipart.h"
#include "service/submit/files.h"

namespace otium::api {
namespace {

constexpr std::array<std::string_view, 6> upload_purposes{"batch",     "user_data", "assistants",
                                                          "fine-tune", "vision",    "evals"};
constexpr std::size_t longest_form_field = 256;
constexpr std::int64_t shortest_expiry_seconds = 3600;
constexpr std::int64_t longest_expiry_seconds = 2'592'000;

class FileUpload final : public Upload {
 public:
  explicit FileUpload(const Request& request)
      : context_(request.context), writer_(request.context, request.account) {}

  Result<> open(std::string_view content_type) {
    const http::MultipartReader::Callbacks listener{
        .on_part = [this](const http::MultipartReader::Part& part) { return begin_part(part); },
        .on_data = [this](std::string_view data) { return add_to_part(data); }};
    form_.emplace(TRY(http::MultipartReader::create(content_type, listener)));
    return {};
  }

  Result<> receive(std::string_view piece) override { return form_->feed(piece); }

  Result<Response> finish() override {
    TRY(form_->finish());
    if (!filename_) return fail(Fault::invalid, "missing_parameter", "The form has no `file`.", "file");
    TRY(check_purpose());
    const std::optional<Duration> lifetime = TRY(wanted_lifetime());
    const store::FileRecord file = TRY(writer_.finish(*filename_, purpose_, lifetime));
    return respond(describe_file(file, context_.vault.ids()));
  }

 private:
  Result<> begin_part(const http::MultipartReader::Part& part) {
    in_file_ = part.name == "file";
    field_ = part.name == "purpose"                  ? &purpose_
             : part.name == "expires_after[anchor]"  ? &expiry_anchor_
             : part.name == "expires_after[seconds]" ? &expiry_seconds_
                                                     : nullptr;
    if (field_ != nullptr) field_->clear();
    if (!in_file_) return {};
    if (filename_) return fail(Fault::invalid, "invalid_parameter", "Send one `file` a request.", "file");
    filename_ = part.filename.value_or("upload");
    return purpose_.empty() ? Result<>()
                            : check_purpose();  // so that a wrong one is refused before the file is stored
  }

  Result<> add_to_part(std::string_view data) {
    if (in_file_) return writer_.write(data);
    if (field_ != nullptr) field_->append(data.substr(0, longest_form_field - field_->size()));
    return {};
  }

  Result<> check_purpose() const {
    if (std::ranges::contains(upload_purposes, purpose_)) return {};
    return fail(Fault::invalid, purpose_.empty() ? "missing_parameter" : "invalid_parameter",
                "`purpose` must be `batch` for a batch file, or another of OpenAI's upload purposes.",
                "purpose");
  }

  Result<std::optional<Duration>> wanted_lifetime() const {
    if (expiry_anchor_.empty() && expiry_seconds_.empty()) return std::nullopt;
    const std::int64_t count = parse_integer(expiry_seconds_).value_or(0);
    if (expiry_anchor_ == "created_at" && count >= shortest_expiry_seconds &&
        count <= longest_expiry_seconds) {
      return std::chrono::seconds(count);
    }
    return fail(Fault::invalid, "invalid_parameter",
                fmt::format("`expires_after` takes the anchor `created_at` and from {} to {} seconds.",
                            shortest_expiry_seconds, longest_expiry_seconds),
                "expires_after");
  }

  const service::Context& context_;
  service::FileWriter writer_;
  std::optional<http::MultipartReader> form_;
  std::optional<std::string> filename_;
  std::string purpose_;
  std::string expiry_anchor_;
  std::string expiry_seconds_;
  bool in_file_ = false;
  std::string* field_ = nullptr;  // where the current part goes; null for the file and for unknown fields
};

}  // namespace

Result<std::unique_ptr<Upload>> begin_file_upload(const Request& request) {
  auto upload = std::make_unique<FileUpload>(request);
  TRY(upload->open(request.header("content-type").value_or("")));
  return upload;
}

Json describe_file(const store::FileRecord& file, const PublicIds& ids) {
  return Json::object({{"id", ids.encode(IdKind::file, file.id)},
                       {"object", "file"},
                       {"bytes", file.bytes},
                       {"created_at", unix_seconds(file.created_at)},
                       {"expires_at", file.expires_at ? Json(unix_seconds(*file.expires_at)) : Json()},
                       {"filename", file.filename},
                       {"purpose", file.purpose},
                       {"status", "processed"}});
}

}  // namespace otium::api
