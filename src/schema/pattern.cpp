#include "schema/pattern.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <fmt/core.h>

#include "base/result.h"
#include "base/text.h"

namespace otium::schema {
namespace {

using Rewrite = std::pair<std::string_view, std::string_view>;

// RE2's \s is ASCII only. These are the insides of a character class.
constexpr std::string_view space_ranges = R"(\t-\r\p{Z}\x{FEFF})";
constexpr std::string_view other_ranges =
    R"(\x00-\x08\x0E-\x1F!-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E})"
    R"(\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF})";

constexpr std::array<Rewrite, 10> category_names{{{"Letter", "L"},
                                                  {"Lowercase_Letter", "Ll"},
                                                  {"Uppercase_Letter", "Lu"},
                                                  {"Mark", "M"},
                                                  {"Number", "N"},
                                                  {"Decimal_Number", "Nd"},
                                                  {"digit", "Nd"},
                                                  {"Punctuation", "P"},
                                                  {"Symbol", "S"},
                                                  {"Separator", "Z"}}};

// Respells what ECMA-262 and RE2 write differently.
class Translator {
 public:
  explicit Translator(std::string_view source) : rest_(source) {}

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  // Up to the parenthesis that closes the current group, or to the end.
  std::string translate_group() {
    std::string out;
    for (int depth = 0; !rest_.empty() && (depth > 0 || rest_[0] != ')');) {
      if (rest_[0] == '(') ++depth;
      if (rest_[0] == ')') --depth;
      if (rest_[0] == '|' && depth == 0) branches_ = true;
      out += translate_atom();
    }
    return out;
  }

  std::string_view rest() const { return rest_; }
  bool take_branches() { return std::exchange(branches_, false); }  // whether a group had a bare |

 private:
  std::string translate_atom() {
    if (take(".")) return R"([^\n\r\x{2028}\x{2029}])";
    if (take("[^]")) return "(?s:.)";
    if (take("[]")) return R"([^\x00-\x{10FFFF}])";
    if (take("[")) return translate_class();
    if (take("\\s")) return fmt::format("[{}]", space_ranges);
    if (take("\\S")) return fmt::format("[{}]", other_ranges);
    if (take("\\Z")) return "\\z";  // Python's
    if (!rest_.starts_with("(?<=") && !rest_.starts_with("(?<!") && take("(?<")) return "(?P<";
    return translate_character();
  }

  std::string translate_class() {
    std::string out = "[";
    while (!rest_.empty() && rest_[0] != ']') {
      if (take("\\s")) {
        out += space_ranges;
      } else if (take("\\S")) {
        out += other_ranges;
      } else if (take("\\b")) {
        out += "\\x08";
      } else {
        out += translate_character();
      }
    }
    return take("]") ? out + "]" : out;
  }

  std::string translate_character() {
    if (take("\\u{")) return "\\x{";
    if (const auto unit = take_code_unit()) {
      const auto low = *unit >= 0xD800 && *unit < 0xDC00 ? take_code_unit() : std::nullopt;
      return fmt::format("\\x{{{:X}}}", low ? 0x10000 + ((*unit & 0x3FF) << 10) + (*low & 0x3FF) : *unit);
    }
    if (take("\\p{")) return "\\p{" + take_category();
    if (take("\\P{")) return "\\P{" + take_category();
    return take_bytes(rest_[0] == '\\' ? 2 : 1);
  }

  std::optional<unsigned> take_code_unit() {
    if (!rest_.starts_with("\\u") || rest_.size() < 6) return std::nullopt;
    const std::string_view hex = rest_.substr(2, 4);
    unsigned unit = 0;
    if (std::from_chars(hex.begin(), hex.end(), unit, 16).ptr != hex.end()) return std::nullopt;
    rest_.remove_prefix(6);
    return unit;
  }

  std::string take_category() {
    std::string name = take_bytes(rest_.find('}'));
    name.erase(0, name.find('=') + 1);  // "Script=Greek"
    const auto* known = std::ranges::find(category_names, name, &Rewrite::first);
    return known == category_names.end() ? name : std::string(known->second);
  }

  std::string take_bytes(std::size_t count) {
    std::string bytes(rest_.substr(0, count));
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  std::string_view rest_;
  bool branches_ = false;
};

constexpr std::string_view no_lookaround =
    "a lookahead is supported only right after a leading ^, and a lookbehind or a backreference not at all";

}  // namespace

std::expected<Pattern, std::string> Pattern::compile(std::string_view source) {
  Pattern pattern;
  Translator translator(source);
  const bool anchored = translator.take("^");
  while (anchored && (translator.rest().starts_with("(?=") || translator.rest().starts_with("(?!"))) {
    const bool must_match = !translator.take("(?!") && translator.take("(?=");
    TRY(pattern.require("^(?:" + translator.translate_group() + ")", must_match));
    if (!translator.take(")")) return std::unexpected<std::string>("a `)` is missing");
    translator.take_branches();
  }
  const std::string expression = translator.translate_group();
  if (!translator.rest().empty()) return std::unexpected<std::string>("a `)` closes no group");
  const bool repeats_lookahead = expression.find_first_of("*+?{") == 0;
  if (!pattern.requirements_.empty() && (translator.take_branches() || repeats_lookahead)) {
    return std::unexpected<std::string>(
        "a lookahead must apply to the whole pattern; put what follows it in ( )");
  }
  TRY(pattern.require((anchored ? "^" : "") + expression, true));
  return pattern;
}

std::expected<void, std::string> Pattern::require(const std::string& expression, bool must_match) {
  constexpr std::size_t most_instructions = 500'000;
  RE2::Options options;
  options.set_log_errors(false);
  const auto compiled = std::make_shared<const RE2>(expression, options);
  const bool is_backreference =
      compiled->error_code() == RE2::ErrorBadEscape && compiled->error_arg().find_first_of("123456789k") == 1;
  if (compiled->error_code() == RE2::ErrorBadPerlOp || is_backreference) {
    return std::unexpected(std::string(no_lookaround));
  }
  if (!compiled->ok()) return std::unexpected(excerpt(compiled->error()));
  requirements_.push_back({compiled, must_match});
  if (instructions() > most_instructions)
    return std::unexpected<std::string>("it is too large; use minLength and maxLength");
  return {};
}

bool Pattern::occurs_in(std::string_view text) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    return RE2::PartialMatch({text.data(), text.size()}, *requirement.expression) == requirement.must_match;
  });
}

std::size_t Pattern::instructions() const {
  constexpr std::size_t overhead = 200;
  std::size_t count = 0;
  for (const Requirement& requirement : requirements_) {
    count += overhead + static_cast<std::size_t>(requirement.expression->ProgramSize());
  }
  return count;
}

}  // namespace otium::schema
