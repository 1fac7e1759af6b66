#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "store/sql/sql.h"

namespace otium::store {

// A statement about many keys, which costs PostgreSQL one round trip for every few dozen of them.
class KeyListStatement {
 public:
  using Key = std::pair<std::int64_t, std::int64_t>;

  // In `text`, `{keys}` stands for a table with a key's two parts in `column1` and `column2`. The text's own
  // parameters are $1 to $`parameters`.
  explicit KeyListStatement(std::string_view text, int parameters = 0);

  // Runs it for all of `keys`, a part of them at a time.
  void run(Sql& sql, std::span<const Key> keys, Values values = {}, const Sql::RowReader& reader = {}) const;

 private:
  std::string text_;
};

}  // namespace otium::store
