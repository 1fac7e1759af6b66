#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/ids.h"
#include "store/sql/table_writer.h"

// The items that an account's run sets have had, by which a later submission finds their answers.
namespace otium::store {

// Keyed hashes of a row. Its name is its `custom_id` where the user gave one. Otherwise it is its input, and
// how many equal inputs precede it.
struct ItemHashes {
  std::int64_t name = 0;
  std::int64_t input = 0;
};

struct KnownItem {
  ItemHashes hashes;
  Id item = 0;                           // the key of its answers
  std::optional<std::int64_t> replaces;  // the name of an equal row that had gone, whose answers it took
};

class KnownItemWriter {
 public:
  KnownItemWriter() : rows_("items", {"id", "name", "input", "item", "replaces"}) {}

  void add(Id run, const KnownItem& known) {
    rows_.add({run, known.hashes.name, known.hashes.input, known.item, known.replaces});
  }
  void insert(Sql& sql) const { rows_.insert(sql); }

 private:
  TableWriter rows_;
};

// The known items of the runs `first` to `last`, in order.
void read_known_items(Sql& sql, Id first, Id last, const std::function<void(const KnownItem&)>& reader);

// Makes each of these runs known as the run that it continues or reruns is, which retention may take first.
void inherit_known_items(Sql& sql, Id first, Id last);

void forget_items(Sql& sql, Id first, Id last);

}  // namespace otium::store
