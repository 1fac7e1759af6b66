#include "schema/loops.h"

#include <algorithm>

#include "base/result.h"

namespace otium::schema {
namespace {

constexpr int longest_chain = 64;

Rules applied_in_place(const Rule& rule) {
  Rules rules{rule.reference};
  const auto add = [&](const Rules& more) { rules.insert(rules.end(), more.begin(), more.end()); };
  for (const Check& check : rule.checks) {
    std::visit(
        Match{[&](const Every& every) { add(every.rules); }, [&](const Choice& choice) { add(choice.rules); },
              [&](const Negation& negation) { add({negation.rule}); },
              [&](const Conditional& branches) { add({branches.test, branches.then, branches.otherwise}); },
              [&](const Dependents& dependents) {
                for (const auto& [name, dependent] : dependents.by_name) add({dependent});
              },
              [](const auto&) {}},
        check);
  }
  std::erase(rules, nullptr);
  return rules;
}

class ChainLengths {
 public:
  // The length of the longest chain from `rule`.
  std::expected<int, Loop> measure(const Rule& rule, int depth) {
    constexpr int in_progress = 0;
    if (const auto [known, is_new] = lengths_.emplace(&rule, in_progress); !is_new) return known->second;
    int length = 1;
    for (const Rule* next : applied_in_place(rule)) {
      const int below = depth < longest_chain ? TRY(measure(*next, depth + 1)) : longest_chain;
      if (below == in_progress) {
        return std::unexpected(Loop{
            &rule,
            "this refers back to itself without end; a schema may recur only below a property or an item"});
      }
      length = std::max(length, below + 1);
      if (length > longest_chain) {
        return std::unexpected(Loop{&rule, "this is in a chain of more than 64 references and combinations"});
      }
    }
    return lengths_[&rule] = length;
  }

 private:
  std::unordered_map<const Rule*, int> lengths_;
};

}  // namespace

std::optional<Loop> find_loop(const Graph& graph) {
  ChainLengths lengths;
  for (const Rule& rule : graph.rules) {
    if (const auto length = lengths.measure(rule, 0); !length) return length.error();
  }
  return std::nullopt;
}

}  // namespace otium::schema
