#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/result.h"
#include "base/text.h"
#include "expr/condition.h"

namespace otium::expr {
namespace {

// Longer symbols first, so that <= is not read as <.
constexpr auto comparisons = std::to_array<std::pair<std::string_view, Operator>>({
    {"==", Operator::equal},
    {"!=", Operator::unequal},
    {"<=", Operator::at_most},
    {">=", Operator::at_least},
    {"<", Operator::less},
    {">", Operator::greater},
});

// Spellings from other languages, each with what to suggest in its place.
constexpr auto foreign_operators = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"and", "&&"},
    {"&", "&&"},
    {"or", "||"},
    {"|", "||"},
    {"=", "=="},
    {"is", "=="},
    {"not", "!(...)"},
    {"contains", "PART in WHOLE"},
});

class ConditionParser {
 public:
  explicit ConditionParser(std::string_view text) : scanner_(text) {}

  Parsed<Condition> whole() {
    Condition condition = TRY(chain(Operator::any, 0));
    if (!scanner_.rest().empty()) return unexpected("an operator: == != < <= > >= in && ||");
    return condition;
  }

 private:
  // A chain of one operator becomes one node, so that a long chain cannot overflow the stack.
  Parsed<Condition> chain(Operator op, int depth) {
    Condition joined{.op = op, .offset = here()};
    const bool is_any = op == Operator::any;
    do {
      joined.operands.push_back(TRY(is_any ? chain(Operator::all, depth) : comparison(depth)));
    } while (scanner_.take(is_any ? "||" : "&&"));
    if (joined.operands.size() == 1) return std::move(joined.operands.front());
    return joined;
  }

  std::optional<Operator> take_comparison() {
    if (scanner_.take_word("in")) return Operator::in;
    for (const auto& [symbol, op] : comparisons) {
      if (scanner_.take(symbol)) return op;
    }
    return std::nullopt;
  }

  Parsed<Condition> comparison(int depth) {
    Condition left = TRY(term(depth));
    const std::size_t offset = here();
    const std::optional<Operator> op = take_comparison();
    if (!op) return left;
    if (scanner_.take("="))
      return std::unexpected(SyntaxError{offset, "write == or !=, which never convert a value"});
    Condition compared{.op = *op, .offset = offset};
    compared.operands.push_back(std::move(left));
    compared.operands.push_back(TRY(term(depth)));
    const Scanner after = scanner_;
    if (take_comparison()) return after.error("comparisons do not chain; write a < b && b < c");
    return compared;
  }

  Parsed<Condition> term(int depth) {
    Condition term{.offset = here()};
    if (depth > max_condition_depth) {
      return scanner_.error(fmt::format("a condition nests at most {} levels deep", max_condition_depth));
    }
    if (scanner_.take("!")) {
      term.op = Operator::negate;
      term.operands.push_back(TRY(this->term(depth + 1)));
    } else if (scanner_.take("(")) {
      term = TRY(chain(Operator::any, depth + 1));
      if (!scanner_.take(")")) return unexpected(")");
    } else if (scanner_.take("[")) {
      TRY(list(term, depth + 1));
    } else if (std::optional<Json> value = TRY(literal())) {
      term.literal = *std::move(value);
    } else {
      TRY(path_or_call(term));
    }
    return term;
  }

  // A list of literals is built here, once.
  Parsed<void> list(Condition& list, int depth) {
    while (!scanner_.take("]")) {
      if (!list.operands.empty() && !scanner_.take(",")) return unexpected(", or ]");
      list.operands.push_back(TRY(term(depth)));
    }
    list.op = Operator::list;
    if (std::ranges::all_of(list.operands, [](const auto& one) { return one.op == Operator::literal; })) {
      list.op = Operator::literal;
      list.literal = Json::array();
      for (const Condition& element : list.operands) list.literal.push_back(element.literal);
    }
    return {};
  }

  Parsed<std::optional<Json>> literal() {
    using Found = std::optional<Json>;
    const std::string_view rest = scanner_.rest();
    if (scanner_.at_quote()) return Found(std::in_place, TRY(scanner_.quoted()));
    if (rest.starts_with('{')) return Found(std::in_place, TRY(scanner_.object()));
    if (rest.substr(0, 1).find_first_of("-0123456789") == 0)
      return Found(std::in_place, TRY(scanner_.number()));
    if (scanner_.take_word("true")) return Found(std::in_place, true);
    if (scanner_.take_word("false")) return Found(std::in_place, false);
    if (scanner_.take_word("null")) return Found(std::in_place, nullptr);
    return Found();
  }

  Parsed<void> path_or_call(Condition& term) {
    const std::string_view word = scanner_.next_word();
    if ((word.empty() && !scanner_.rest().starts_with("${")) || word == "not") {
      return unexpected("a path or a value");
    }
    const Scanner start = scanner_;
    term.op = Operator::path;
    term.path = TRY(scanner_.path());
    if (!scanner_.take("(")) return {};
    const std::string function = term.path.text();
    if (function.ends_with(".contains") || function.ends_with(".includes")) {
      return start.error("a value has no methods; write PART in WHOLE");
    }
    if (function != "has" && function != "size") {
      return start.error(fmt::format("there is no function '{}'; there are has(path) and size(path)",
                                     excerpt(function, 60)));
    }
    term.op = function == "has" ? Operator::has : Operator::size;
    term.path = TRY(scanner_.path());
    if (!scanner_.take(")")) return unexpected(")");
    return {};
  }

  std::unexpected<SyntaxError> unexpected(std::string_view wanted) {
    const std::string_view rest = scanner_.rest();
    if (rest.empty()) return scanner_.error(fmt::format("the condition ends too soon; expected {}", wanted));
    const std::string_view word = scanner_.next_word();
    const std::string found = excerpt(word.empty() ? rest.substr(0, 1) : word, 40);
    for (const auto& [foreign, ours] : foreign_operators) {
      if (to_lower(found) == foreign)
        return scanner_.error(fmt::format("write {} instead of '{}'", ours, found));
    }
    return scanner_.error(fmt::format("found '{}', but expected {}", found, wanted));
  }

  std::size_t here() {
    scanner_.rest();
    return scanner_.offset();
  }

  Scanner scanner_;
};

}  // namespace

Parsed<Condition> parse_condition(std::string_view text) { return ConditionParser(text).whole(); }

}  // namespace otium::expr
