#pragma once

#include <string_view>

namespace otium::tables {

inline constexpr std::string_view pdf_type = "application/pdf";

// Of a PDF, or of an image of a kind that models take, by its first bytes. Empty for anything else.
inline std::string_view media_type_of(std::string_view start) {
  if (start.starts_with("%PDF-")) return pdf_type;
  if (start.starts_with("\x89PNG\r\n")) return "image/png";
  if (start.starts_with("\xFF\xD8\xFF")) return "image/jpeg";
  if (start.starts_with("GIF87a") || start.starts_with("GIF89a")) return "image/gif";
  const bool is_webp = start.size() >= 12 && start.starts_with("RIFF") && start.substr(8, 4) == "WEBP";
  return is_webp ? "image/webp" : "";
}

}  // namespace otium::tables
