#include "schema/uri.h"

#include <algorithm>
#include <charconv>

namespace otium::schema {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view hex = text.substr(at + 1, 2);
    unsigned char byte = 0;
    const bool is_escape = text[at] == '%' && hex.size() == 2 &&
                           std::from_chars(hex.begin(), hex.end(), byte, 16).ptr == hex.end();
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += hex.size();
  }
  return decoded;
}

std::string resolve_resource(std::string_view base, std::string_view path) {
  if (path.empty()) return std::string(base);
  if (path.find(':') < path.find('/')) return std::string(path);
  if (path.starts_with('/')) {
    const std::size_t authority = base.find("//");
    const std::size_t root = authority == std::string_view::npos ? 0 : base.find('/', authority + 2);
    return std::string(base.substr(0, root)).append(path);
  }
  if (path.starts_with("./")) path.remove_prefix(2);
  return std::string(base.substr(0, base.rfind('/') + 1)).append(path);
}

}  // namespace

Uri resolve_uri(std::string_view base, std::string_view reference) {
  const std::size_t hash = std::min(reference.find('#'), reference.size());
  return {resolve_resource(base, reference.substr(0, hash)),
          percent_decoded(reference.substr(std::min(hash + 1, reference.size())))};
}

}  // namespace otium::schema
