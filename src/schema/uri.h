#pragma once

#include <string>
#include <string_view>

// As much of RFC 3986 as `$id` and `$ref` need. Nothing is ever fetched.
namespace otium::schema {

struct Uri {
  std::string resource;
  std::string fragment;  // percent-decoded
};

Uri resolve_uri(std::string_view base, std::string_view reference);

}  // namespace otium::schema
