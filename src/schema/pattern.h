#pragma once

#include <cstddef>
#include <expected>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace otium::schema {

// An ECMA-262 regular expression, matched by RE2 in linear time. RE2 has no lookahead, but the ones that
// directly follow a leading ^ (where Zod and Pydantic put theirs) can run as expressions of their own.
class Pattern {
 public:
  // The error says what is wrong, or what is not supported.
  static std::expected<Pattern, std::string> compile(std::string_view source);

  bool occurs_in(std::string_view text) const;
  std::size_t instructions() const;  // a measure of its memory

 private:
  struct Requirement {
    std::shared_ptr<const re2::RE2> expression;
    bool must_match = true;
  };

  std::expected<void, std::string> require(const std::string& expression, bool must_match);

  std::vector<Requirement> requirements_;
};

}  // namespace otium::schema
