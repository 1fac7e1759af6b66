#include "http/multipart.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::http {
namespace {

constexpr std::size_t max_part_head_bytes = 8192;

Failure bad_multipart(std::string_view cause) {
  return fail(Fault::invalid, "invalid_multipart", fmt::format("The form cannot be read: {}.", cause));
}

// Takes `token` or `"quoted text"` from the front of `rest`.
std::string take_parameter_value(std::string_view& rest) {
  if (!rest.starts_with('"')) return std::string(trim(rest.substr(0, rest.find(';'))));
  std::string value;
  for (rest.remove_prefix(1); !rest.empty() && rest.front() != '"'; rest.remove_prefix(1)) {
    if (rest.starts_with("\\\"") || rest.starts_with("\\\\")) rest.remove_prefix(1);
    value += rest.front();
  }
  return value;
}

// From a header such as `form-data; name="file"; filename="a.jsonl"`.
std::optional<std::string> header_parameter(std::string_view rest, std::string_view wanted) {
  for (std::size_t start = rest.find(';'); start != std::string_view::npos; start = rest.find(';')) {
    const std::size_t equals = rest.find('=', start);
    if (equals == std::string_view::npos) break;
    const std::string name = to_lower(trim(rest.substr(start + 1, equals - start - 1)));
    rest = trim(rest.substr(equals + 1));
    std::string value = take_parameter_value(rest);
    if (name == wanted) return value;
  }
  return std::nullopt;
}

Result<MultipartReader::Part> parse_part_head(std::string_view head) {
  const std::size_t start = to_lower(head).find("\r\ncontent-disposition:");
  if (start == std::string::npos) return bad_multipart("a part has no Content-Disposition header");
  std::string_view disposition = head.substr(start + 2);
  disposition = disposition.substr(0, disposition.find("\r\n"));
  return MultipartReader::Part{header_parameter(disposition, "name").value_or(""),
                               header_parameter(disposition, "filename")};
}

}  // namespace

Result<MultipartReader> MultipartReader::create(std::string_view content_type, Callbacks callbacks) {
  const std::string boundary = header_parameter(content_type, "boundary").value_or("");
  if (!to_lower(content_type).starts_with("multipart/form-data") || boundary.empty()) {
    return bad_multipart("its Content-Type must be multipart/form-data with a boundary, as curl -F sends it");
  }
  return MultipartReader(boundary, std::move(callbacks));
}

MultipartReader::MultipartReader(std::string_view boundary, Callbacks callbacks)
    : delimiter_(fmt::format("\r\n--{}", boundary)), callbacks_(std::move(callbacks)) {}

Result<> MultipartReader::feed(std::string_view piece) {
  if (stage_ == Stage::done) return {};
  unread_ += piece;
  std::string_view input = unread_;
  for (bool moved_on = true; moved_on && stage_ != Stage::done;) {
    moved_on = TRY(stage_ == Stage::part_head ? read_head(input) : read_data(input));
  }
  unread_.erase(0, unread_.size() - input.size());
  return {};
}

Result<bool> MultipartReader::read_data(std::string_view& input) {
  const std::size_t end = input.find(delimiter_);
  const bool found = end != std::string_view::npos;
  // The tail may be the beginning of a delimiter.
  const std::size_t certain = found ? end : input.size() - std::min(input.size(), delimiter_.size() - 1);
  if (stage_ == Stage::part_data && certain > 0) TRY(callbacks_.on_data(input.substr(0, certain)));
  input.remove_prefix(found ? end + delimiter_.size() : certain);
  if (found) stage_ = Stage::part_head;
  return found;
}

Result<bool> MultipartReader::read_head(std::string_view& input) {
  if (input.starts_with("--")) {
    stage_ = Stage::done;
    return true;
  }
  constexpr std::string_view blank_line = "\r\n\r\n";
  const std::size_t end = input.find(blank_line);
  if (std::min(end, input.size()) > max_part_head_bytes) return bad_multipart("a part's headers pass 8 KiB");
  if (end == std::string_view::npos) return false;
  const Part part = TRY(parse_part_head(input.substr(0, end)));
  TRY(callbacks_.on_part(part));
  input.remove_prefix(end + blank_line.size());
  stage_ = Stage::part_data;
  return true;
}

Result<> MultipartReader::finish() const {
  if (stage_ != Stage::done) return bad_multipart("it ends before its closing boundary");
  return {};
}

}  // namespace otium::http
