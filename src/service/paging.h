#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "base/ids.h"

namespace otium::service {

// Which part of a list is wanted.
struct Page {
  std::optional<Id> after;
  std::int64_t limit = 20;

  // The bound for `WHERE id < $1 ORDER BY id DESC`, and for `WHERE id > $1 ORDER BY id`.
  Id below() const { return after.value_or(std::numeric_limits<Id>::max()); }
  Id above() const { return after.value_or(0); }

  // One more than the limit: the extra row tells whether there are more.
  std::int64_t rows_to_read() const { return limit + 1; }
};

// The rows of one page.
template <class Row>
struct Listing {
  std::vector<Row> rows;
  bool has_more = false;
};

// Takes at most `page.rows_to_read()` rows.
template <class Row>
Listing<Row> listing_of(std::vector<Row> rows, const Page& page) {
  const bool has_more = std::ssize(rows) > page.limit;
  if (has_more) rows.pop_back();
  return {std::move(rows), has_more};
}

// Gathers a page whose rows may be large. It is full at `limit` rows, or sooner once they take 8 MiB.
template <class Row>
class BoundedListing {
 public:
  explicit BoundedListing(std::int64_t limit) : limit_(limit) {}

  bool has_room() const { return std::ssize(rows_) < limit_ && bytes_ < max_bytes; }

  void add(Row row, std::size_t bytes) {
    rows_.push_back(std::move(row));
    bytes_ += bytes;
  }

  Listing<Row> finish(bool has_more) && { return {std::move(rows_), has_more}; }

 private:
  static constexpr std::size_t max_bytes = std::size_t{8} << 20;

  std::int64_t limit_;
  std::vector<Row> rows_;
  std::size_t bytes_ = 0;
};

}  // namespace otium::service
