#include "store/sql/key_list.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

namespace otium::store {
namespace {

constexpr std::size_t keys_at_once = 32;

}  // namespace

// The text is the same however many keys there are, so it is prepared once. Rows past the last key are left
// out by their count, which is the parameter after the text's own.
KeyListStatement::KeyListStatement(std::string_view text, int parameters) {
  const int count = parameters + 1;
  std::vector<std::string> rows;
  rows.reserve(keys_at_once);
  for (std::size_t row = 0; row < keys_at_once; ++row) {
    rows.push_back(fmt::format("(${}, ${}, {})", count + 2 * row + 1, count + 2 * row + 2, row));
  }
  const std::string keys =
      fmt::format("(SELECT column1, column2 FROM (VALUES {}) AS given WHERE column3 < ${})",
                  fmt::join(rows, ", "), count);
  text_ = fmt::format(fmt::runtime(text), fmt::arg("keys", keys));
}

void KeyListStatement::run(Sql& sql, std::span<const Key> keys, Values values,
                           const Sql::RowReader& reader) const {
  std::vector<Value> parameters;
  while (!keys.empty()) {
    const std::size_t count = std::min(keys.size(), keys_at_once);
    parameters = values;
    parameters.emplace_back(count);
    for (const auto& [first, second] : keys.first(count))
      parameters.insert(parameters.end(), {first, second});
    parameters.resize(values.size() + 1 + 2 * keys_at_once, 0);
    sql.run(text_, parameters, reader);
    keys = keys.subspan(count);
  }
}

}  // namespace otium::store
