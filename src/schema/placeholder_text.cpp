#include <algorithm>

#include <re2/re2.h>

#include "base/text.h"
#include "schema/placeholder.h"

namespace otium::schema {
namespace {

// Reads a pattern from left to right, taking the first of any alternatives and the fewest repeats.
class PatternWalk {
 public:
  PatternWalk(std::string_view pattern, std::size_t stretch) : rest_(pattern), stretch_(stretch) {}

  std::string alternatives(int depth) {
    std::string first = sequence(depth);
    while (skip("|")) sequence(depth);
    return first;
  }

 private:
  static constexpr std::size_t max_text_bytes = 10'000;
  static constexpr int max_nesting = 32;

  bool skip(std::string_view token) {
    const bool present = rest_.starts_with(token);
    if (present) rest_.remove_prefix(token.size());
    return present;
  }

  std::string_view take(std::size_t count) {
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_through(std::string_view ends) {
    return take(std::min(rest_.find_first_of(ends), rest_.size()) + 1);
  }

  std::string sequence(int depth) {
    std::string text;
    while (!rest_.empty() && rest_.front() != '|' && rest_.front() != ')') {
      const std::string piece = atom(depth);
      for (auto turns = repeats(); turns > 0 && text.size() < max_text_bytes; --turns) text += piece;
    }
    return text;
  }

  std::string atom(int depth) {
    if (skip("^") || skip("$")) return {};
    if (depth < max_nesting && skip("(")) {
      if (skip("?") && take_through(":>)").ends_with(')')) return {};  // only flags
      std::string text = alternatives(depth + 1);
      skip(")");
      return text;
    }
    const auto size = class_size();
    return size == 0 ? std::string(take(1)) : first_member_of(take(size));
  }

  // Of the character class or escape that comes next, if one does.
  std::size_t class_size() const {
    if (rest_.starts_with("\\p{") || rest_.starts_with("\\P{")) return rest_.find('}') + 1;
    if (rest_.front() == '\\') return 2;
    if (rest_.front() != '[') return rest_.front() == '.' ? 1 : 0;
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != ']') end += rest_[end] == '\\' ? 2 : 1;
    return end + 1;
  }

  static std::string first_member_of(std::string_view character_class) {
    const RE2 matcher(std::string(character_class), RE2::Quiet);
    constexpr int printable = '~' - ' ' + 1;
    for (int offset = 0; offset < printable; ++offset) {
      std::string candidate(1, static_cast<char>(' ' + ('a' - ' ' + offset) % printable));  // letters first
      if (RE2::FullMatch(candidate, matcher)) return candidate;
    }
    return {};
  }

  std::size_t repeats() {
    std::size_t least = 0;
    std::size_t most = max_text_bytes;
    if (skip("+")) {
      least = 1;
    } else if (skip("?")) {
      most = 0;
    } else if (skip("{")) {
      auto bounds = take_through("}");
      bounds.remove_suffix(bounds.ends_with('}') ? 1 : 0);
      least = count_in(bounds.substr(0, bounds.find(',')), 0);
      most = std::max(least, count_in(bounds.substr(bounds.find(',') + 1), most));
    } else if (!skip("*")) {
      return 1;
    }
    skip("?");
    const auto extra = std::min(stretch_, most - least);
    stretch_ -= extra;
    return least + extra;
  }

  static std::size_t count_in(std::string_view digits, std::size_t otherwise) {
    const auto count = parse_integer(digits);
    return count ? std::min(static_cast<std::size_t>(*count), max_text_bytes) : otherwise;
  }

  std::string_view rest_;
  std::size_t stretch_;
};

}  // namespace

std::string text_matching(std::string_view pattern, std::size_t stretch) {
  auto text = PatternWalk(pattern, stretch).alternatives(0);
  // A repeat after a character of several bytes has repeated only the last of them.
  return find_invalid_utf8(text) ? std::string() : text;
}

}  // namespace otium::schema
