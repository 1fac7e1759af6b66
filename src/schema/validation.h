#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/rule.h"
#include "schema/schema.h"

namespace otium::schema {

// One value against one rule. With a limit of 0 it only gives the verdict, and allocates next to nothing.
class Validation {
 public:
  explicit Validation(std::size_t limit) : limit_(limit) {}

  bool run(const Rule& rule, const Json& value);
  Violations violations() && { return std::move(violations_); }

 private:
  // Which elements or members some rule has looked at, by index. Null unless an Unevaluated asks.
  using Seen = std::vector<bool>;

  struct Remembered {
    bool fits = false;
    std::optional<Seen> seen;
  };

  bool fits(const Rule& rule, const Json& value, Seen* seen);
  bool fits_shared(const Rule& rule, const Json& value, Seen* seen);
  bool fits_quietly(const Rule& rule, const Json& value, Seen* seen);
  bool fits_checks(const Rule& rule, const Json& value, Seen* seen);
  bool part_fits(const Rule& rule, const Json& whole, std::size_t index, Seen* seen,
                 std::string_view keyword);

  template <class Assertion>
  bool apply(const Assertion& check, const Json& value, Seen* seen);
  bool apply(const Items& check, const Json& value, Seen* seen);
  bool apply(const Contains& check, const Json& value, Seen* seen);
  bool apply(const Members& check, const Json& value, Seen* seen);
  bool apply(const Required& check, const Json& value, Seen* seen);
  bool apply(const Names& check, const Json& value, Seen* seen);
  bool apply(const Dependents& check, const Json& value, Seen* seen);
  bool apply(const Every& check, const Json& value, Seen* seen);
  bool apply(const Choice& check, const Json& value, Seen* seen);
  bool apply(const Negation& check, const Json& value, Seen* seen);
  bool apply(const Conditional& check, const Json& value, Seen* seen);
  bool apply(const Unevaluated& check, const Json& value, Seen* seen);

  void explain_choice(const Choice& check, const Json& value);

  // Whether `holds(index)` for every index. Goes on past a failure only while there is room to report.
  template <class Predicate>
  bool for_all(std::size_t count, Predicate holds);

  bool is_reporting() const { return violations_.size() < limit_; }
  bool reject(std::string_view code, std::string_view expected, std::optional<std::string_view> member = {});

  std::size_t limit_;
  Violations violations_;
  std::string pointer_;  // kept up only while reporting
  std::size_t steps_ = 0;
  int depth_ = 0;
  bool too_deep_ = false;
  std::map<std::pair<const Rule*, const Json*>, Remembered> remembered_;
};

}  // namespace otium::schema
