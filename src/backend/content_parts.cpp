#include "backend/content_parts.h"

#include <utility>

#include "backend/urls.h"
#include "base/text.h"

namespace otium::backend {
namespace {

// A `file` part takes no address.
bool contains_pdf(const Json& part) {
  const std::string_view url = get_image_url(part);
  return parse_data_url(url) && is_pdf_url(url);
}

Json make_pdf_part(std::string_view data_url) {
  const Json file = Json::object({{"filename", "document.pdf"}, {"file_data", data_url}});
  return Json::object({{"type", "file"}, {"file", file}});
}

}  // namespace

Json make_text_part(std::string_view text) { return Json::object({{"type", "text"}, {"text", text}}); }

std::optional<DataUrl> parse_data_url(std::string_view url) {
  constexpr std::string_view scheme = "data:";
  constexpr std::string_view encoding = ";base64,";
  const std::size_t type_end = url.starts_with(scheme) ? url.find(encoding) : std::string_view::npos;
  if (type_end == std::string_view::npos) return std::nullopt;
  return DataUrl{url.substr(scheme.size(), type_end - scheme.size()), url.substr(type_end + encoding.size())};
}

std::string_view get_image_url(const Json& part) {
  if (part["type"].text() != "image_url") return {};
  const Json& image = part["image_url"];
  return image.is_string() ? image.text() : image["url"].text();
}

bool is_pdf_url(std::string_view url) {
  if (const std::optional<DataUrl> data = parse_data_url(url)) return data->media_type == "application/pdf";
  return to_lower(split_url(url).path).ends_with(".pdf");
}

void convert_pdf_parts(Json& messages) {
  if (!has_content_part(messages, contains_pdf)) return;
  Json::Array converted = messages.elements();
  for (Json& message : converted) {
    Json::Array parts = message["content"].elements();
    if (parts.empty()) continue;
    for (Json& part : parts) {
      if (contains_pdf(part)) part = make_pdf_part(get_image_url(part));
    }
    message.set("content", std::move(parts));
  }
  messages = std::move(converted);
}

}  // namespace otium::backend
