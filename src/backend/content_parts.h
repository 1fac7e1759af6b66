#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/json.h"

// The content parts of chat messages in OpenAI's form.
namespace otium::backend {

Json make_text_part(std::string_view text);

bool has_content_part(const Json& messages, const auto& predicate) {
  return std::ranges::any_of(messages.elements(), [&](const Json& message) {
    return std::ranges::any_of(message["content"].elements(), predicate);
  });
}

// The fields of "data:image/png;base64,…". Both borrow the URL.
struct DataUrl {
  std::string_view media_type;
  std::string_view base64;
};
std::optional<DataUrl> parse_data_url(std::string_view url);

// Returns the URL of an `image_url` part, or an empty string for any other part.
std::string_view get_image_url(const Json& part);

// Whether `url` is the data URL of a PDF, or an address whose path ends in ".pdf".
bool is_pdf_url(std::string_view url);

// Replaces each `image_url` part that contains a PDF with a `file` part.
void convert_pdf_parts(Json& messages);

}  // namespace otium::backend
