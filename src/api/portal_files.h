#pragma once

#include <span>
#include <string_view>

namespace otium::api {

struct PortalFile {
  std::string_view name;
  std::string_view content_type;
  std::string_view etag;
  std::string_view content;
};

// The bundle of web/. The build writes the definition: see web/build.js.
std::span<const PortalFile> portal_files();

}  // namespace otium::api
