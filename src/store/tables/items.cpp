#include "store/tables/items.h"

namespace otium::store {

void read_known_items(Sql& sql, Id first, Id last, const std::function<void(const KnownItem&)>& reader) {
  sql.each("SELECT name, input, item, replaces FROM items WHERE id BETWEEN $1 AND $2 ORDER BY id",
           {first, last}, [&](Row& row) {
             KnownItem known;
             row.into(known.hashes.name, known.hashes.input, known.item, known.replaces);
             reader(known);
           });
}

void inherit_known_items(Sql& sql, Id first, Id last) {
  sql.execute(R"(INSERT INTO items SELECT r.id, i.name, i.input, i.item, i.replaces
                 FROM runs r JOIN items i ON i.id = r.source_run_id WHERE r.id BETWEEN $1 AND $2)",
              {first, last});
}

void forget_items(Sql& sql, Id first, Id last) {
  sql.execute("DELETE FROM items WHERE id BETWEEN $1 AND $2", {first, last});
}

}  // namespace otium::store
