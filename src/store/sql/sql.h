#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/money.h"
#include "base/result.h"
#include "base/time.h"

namespace otium::store {

struct Bytes {
  std::string_view data;
};

// A parameter of a statement. It borrows its text or bytes. Times are microseconds and money is nano-dollars.
struct Value {
  std::variant<std::monostate, std::int64_t, std::string_view, Bytes> held;

  Value() = default;
  template <class T>
    requires std::integral<T> || std::is_enum_v<T>
  Value(T number) : held(static_cast<std::int64_t>(number)) {}
  Value(Money amount) : held(amount.nanos) {}
  Value(Duration duration) : held(duration.count()) {}
  Value(Instant instant) : Value(instant.time_since_epoch()) {}
  Value(std::string_view text) : held(text) {}
  Value(const std::string& text) : held(std::string_view(text)) {}
  Value(const char* text) : held(std::string_view(text)) {}
  Value(Bytes bytes) : held(bytes) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
};
using Values = std::initializer_list<Value>;

// One row of a result, read from left to right. Null reads as zero or empty, except into an optional.
class Row {
 public:
  template <class T>
  T next() {
    if constexpr (requires(T value) { value.has_value(); }) {
      if (!is_null(column_)) return next<typename T::value_type>();
      ++column_;
      return std::nullopt;
    } else if constexpr (std::same_as<T, std::string> || std::same_as<T, std::string_view>) {
      return T(bytes(column_++));  // a view lasts until the next row
    } else if constexpr (std::same_as<T, Instant>) {
      return Instant(next<Duration>());
    } else {
      return T(integer(column_++));
    }
  }
  template <class... T>
  void into(T&... fields) {
    ((fields = next<T>()), ...);
  }

 protected:
  ~Row() = default;
  virtual bool is_null(int column) const = 0;
  virtual std::int64_t integer(int column) const = 0;
  virtual std::string_view bytes(int column) const = 0;
  void rewind() { column_ = 0; }

 private:
  int column_ = 0;
};

// Abandons the transaction. Database::read and Database::write turn it back into a Result, so that queries
// need no check each.
struct Abort {
  Error error;
};

// One transaction. Statements are written once, in the SQL that SQLite and PostgreSQL share, with $1, $2, …
// for parameters. Each distinct text is prepared once. Any call may throw Abort.
class Sql {
 public:
  using RowReader = std::function<void(Row&)>;

  // Gives the number of rows changed. `reader` may run other statements.
  virtual std::int64_t run(std::string_view statement, std::span<const Value> values,
                           const RowReader& reader) = 0;

  // These write many rows at once. `cells` holds the rows one after another. An update finds each row by its
  // first column.
  virtual void insert_rows(std::string_view table, std::span<const std::string_view> columns,
                           std::span<const Value> cells) = 0;
  virtual void update_rows(std::string_view table, std::span<const std::string_view> columns,
                           std::span<const Value> cells) = 0;

  // Makes the space usable again that rows of `table` gave up by shrinking, for the positive ids from `first`
  // to `last`. PostgreSQL's vacuum does that by itself, so there this does nothing.
  virtual void repack(std::string_view table, std::int64_t first, std::int64_t last) = 0;

  // Holds the named lock until the transaction ends. SQLite has one writer, so there it does nothing.
  virtual void lock(std::string_view name, std::int64_t id = 0) = 0;

  std::int64_t execute(std::string_view statement, Values values = {}) { return run(statement, values, {}); }
  void each(std::string_view statement, Values values, const RowReader& reader) {
    run(statement, values, reader);
  }

  template <class Read>
  auto all(std::string_view statement, Values values, Read read) {
    std::vector<std::invoke_result_t<Read, Row&>> rows;
    each(statement, values, [&](Row& row) { rows.push_back(read(row)); });
    return rows;
  }
  template <class Read>
  auto one(std::string_view statement, Values values, Read read) {
    std::optional<std::invoke_result_t<Read, Row&>> found;
    each(statement, values, [&](Row& row) { found.emplace(read(row)); });
    return found;
  }
  // The first column of the only row; nullopt when there is no row or it is null.
  template <class T = std::int64_t>
  std::optional<T> scalar(std::string_view statement, Values values = {}) {
    std::optional<T> found;
    each(statement, values, [&](Row& row) { row.into(found); });
    return found;
  }
  // For an INSERT that ends in RETURNING id.
  std::int64_t insert(std::string_view statement, Values values) {
    return scalar(statement, values).value_or(0);
  }

 protected:
  ~Sql() = default;
};

}  // namespace otium::store
