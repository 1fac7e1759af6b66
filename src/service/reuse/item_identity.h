#pragma once

#include <deque>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "plan/plan.h"
#include "service/context.h"
#include "store/tables/items.h"
#include "tables/item.h"

// Which earlier item, if any, each row of a submission is.
//
// A row is the earlier item of the same name: its id, or else its input and how many equal inputs precede it.
// A row with a new name takes over the answers of an equal row that has gone. No two rows take over the same
// one. For a workflow without an input schema, rows are equal if the properties that it reads are.
namespace otium::service {

// Gives the rows of one submission their hashes, in order.
class ItemNamer {
 public:
  ItemNamer(const Key& key, const plan::Plan& plan);

  store::ItemHashes name(const tables::Item& item);
  // Of all the properties of the item that was named last. Formats 1 and 2 stored this as its `input`.
  std::int64_t get_full_input_hash() const { return full_input_hash_; }

 private:
  std::int64_t hash_input(const Json& input) const;

  Key key_;
  std::vector<std::string> compared_fields_;  // empty: all of them
  std::int64_t full_input_hash_ = 0;
  boost::unordered_flat_map<std::int64_t, std::uint32_t> numbered_inputs_;  // how often each has come
};

struct ItemIdentity {
  store::ItemHashes hashes;
  std::optional<Id> item;                // the key of its answers; absent for a new name
  std::vector<Id> other_items;           // whose answers are its own too
  std::optional<std::int64_t> replaces;  // as in store::KnownItem
  bool is_recorded = false;              // the store knows it already, with this very input
};

// The identities of all the rows of a submission, in about sixty bytes a row.
class ItemMatches {
 public:
  // Reads `rows` to its end, and then what the account's run sets know. Nullopt, without reading, when the
  // account has no earlier run set.
  static Result<std::optional<ItemMatches>> find(const Context& context, Id account, const Key& key,
                                                 const plan::Plan& plan, const tables::ItemSource& rows);

  ItemIdentity of_row(std::size_t row) const;
  std::int64_t row_count() const { return std::ssize(rows_); }

 private:
  struct Row {
    store::ItemHashes hashes;
    std::int64_t full_input_hash = 0;
    Id item = 0;  // 0: none was found
    std::optional<std::int64_t> replaces;
    bool is_recorded = false;
    bool has_replaced = false;  // in this submission, so that `item` is that of the row which has gone
  };

  class Matcher;

  std::deque<Row> rows_;
  std::vector<std::pair<std::size_t, Id>> other_items_;  // by row
};

}  // namespace otium::service
