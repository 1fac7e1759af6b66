#include "tables/files/file_reader.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "tables/files/media_type.h"
#include "tables/line_splitter.h"
#include "tables/program.h"

namespace otium::tables {
namespace {

// With a little to spare for the rest of its item.
constexpr std::size_t max_file_text_bytes = max_line_bytes - (std::size_t{1} << 20);
constexpr std::size_t max_file_url_bytes = max_file_text_bytes / 4 * 3;
constexpr std::size_t recent_pdf_bytes = std::size_t{32} << 20;
constexpr Duration longest_pdf_reading = 2min;

using FilePart = std::expected<std::string, std::string>;  // the error follows the file's name

FilePart lacks(std::string why) { return std::unexpected(std::move(why)); }

FilePart text_in(std::string content) {
  if (content.size() > max_file_text_bytes)
    return lacks(fmt::format("has more text than the limit of {}", format_bytes(max_file_text_bytes)));
  if (content.starts_with("PK\x03\x04"))
    return lacks("is an archive or an Office document; save it as PDF or as text");
  if (find_invalid_utf8(content) || content.contains('\0'))
    return lacks("is not UTF-8 text, and no PDF; save it as one of them");
  if (content.starts_with(byte_order_mark)) content.erase(0, byte_order_mark.size());
  std::string text;
  for (std::size_t at = 0; at < content.size(); ++at) {
    if (content.compare(at, 2, "\r\n") != 0) text += content[at];
  }
  return text.find_first_not_of(" \t\n\f") == std::string::npos ? lacks("has no text") : text;
}

FilePart url_of(const std::string& content, std::string_view type) {
  if (type.empty()) return lacks("is no PNG, JPEG, GIF, WebP or PDF");
  if (content.size() > max_file_url_bytes)
    return lacks(fmt::format("is larger than the limit of {}", format_bytes(max_file_url_bytes)));
  return fmt::format("data:{};base64,{}", type, to_base64(content));
}

}  // namespace

Result<FileReader> FileReader::open(const std::string& folder, const std::string& root) {
  FileReader reader;
  for (const std::string& path : {folder, root}) {
    if (path.empty()) continue;
    std::error_code problem;
    reader.roots_.push_back(std::filesystem::canonical(path, problem));
    if (problem) return file_failure("read", path, problem.value());
  }
  return reader;
}

// Links are followed before the place is judged.
std::expected<std::filesystem::path, std::string> FileReader::locate(const std::string& path) const {
  std::error_code problem = std::make_error_code(std::errc::invalid_argument);
  std::filesystem::path found;
  for (const std::filesystem::path& root : roots_) {
    if (problem && !path.contains('\0')) found = std::filesystem::canonical(root / path, problem);
  }
  if (problem) return std::unexpected("cannot be read: " + problem.message());
  const auto holds_it = [&](const std::filesystem::path& root) {
    return std::ranges::mismatch(root, found).in1 == root.end();
  };
  if (std::ranges::none_of(roots_, holds_it))
    return std::unexpected("is outside the table's folder; allow its folder with --files-root");
  if (!std::filesystem::is_regular_file(found, problem))
    return std::unexpected("is not a file that can be read");
  return found;
}

Result<std::string> FileReader::text_of_pdf(const std::filesystem::path& path, File& file) {
  if (const auto known = recent_pdfs_.find(path); known != recent_pdfs_.end()) return known->second;
  File converted = TRY(convert_with({"pdftotext", "-enc", "UTF-8", "-", "-"}, file, longest_pdf_reading));
  std::string text = TRY(converted.read_rest(max_file_text_bytes));
  if ((recent_bytes_ += path.native().size() + text.size()) > recent_pdf_bytes) {
    recent_pdfs_.clear();
    recent_bytes_ = text.size();
  }
  return recent_pdfs_[path] = std::move(text);
}

Result<FileReader::Reading> FileReader::read(const std::string& path, const plan::FileProperty& property) {
  const auto refuse = [&](std::string_view why) {
    return Reading(std::unexpect, fmt::format("\"{}\" {}", excerpt(path), why));
  };
  const auto place = locate(path);
  if (!place) return refuse(place.error());
  Json parts = Json::object({{"name", path}});
  if (!property.needs_text && !property.needs_url) return parts;
  Result<File> file = File::open(*place);
  if (!file)
    return refuse("cannot be read: " + file.error().message.substr(file.error().message.rfind(": ") + 2));
  const Result<std::string> content = file->read_rest(max_file_text_bytes);
  if (!content) return refuse(content.error().message);

  const std::string_view type = media_type_of(*content);
  FilePart text = lacks("is an image, which has a .url and no .text");
  if (property.needs_text && type.empty()) text = text_in(*content);
  if (property.needs_text && type == pdf_type) {
    const Result<std::string> read = text_of_pdf(*place, *file);
    if (!read && read.error().code == program_missing) {
      return fail(
          Fault::invalid, read.error().code,
          fmt::format(
              "{} is a PDF, whose text is read by pdftotext; install it with `apt install poppler-utils`",
              excerpt(path)));
    }
    text = read ? text_in(*read) : lacks("is a PDF that cannot be read: " + read.error().message);
    if (text == lacks("has no text"))
      text = lacks("is a PDF with no text; if it is a scan, it needs OCR first");
  }
  const FilePart url = property.needs_url ? url_of(*content, type) : lacks("");
  if (!text && !url)
    return refuse(property.needs_text && (type.empty() || !property.needs_url) ? text.error() : url.error());
  if (text) parts.set("text", *std::move(text));
  if (url) parts.set("url", *url);
  return parts;
}

}  // namespace otium::tables
