#include "store/tables/requests_in_flight.h"

#include <vector>

#include "store/sql/key_list.h"

namespace otium::store {
namespace {

std::vector<KeyListStatement::Key> with_engine(std::span<const std::int64_t> requests, Id engine) {
  std::vector<KeyListStatement::Key> keys;
  keys.reserve(requests.size());
  for (const std::int64_t request : requests) keys.emplace_back(request, engine);
  return keys;
}

}  // namespace

std::set<std::int64_t> take_requests(Sql& sql, Id engine, std::span<const std::int64_t> requests) {
  // Without a WHERE, SQLite would read ON CONFLICT as part of a join.
  static const KeyListStatement insert(
      "INSERT INTO requests_in_flight SELECT column1, column2 FROM {keys} AS k WHERE true ON CONFLICT DO "
      "NOTHING");
  static const KeyListStatement select(R"(
      SELECT r.request FROM {keys} AS k CROSS JOIN requests_in_flight r
      WHERE r.request = k.column1 AND r.engine_id <> k.column2)");
  const std::vector<KeyListStatement::Key> keys = with_engine(requests, engine);
  insert.run(sql, keys);
  std::set<std::int64_t> elsewhere;
  select.run(sql, keys, {}, [&](Row& row) { elsewhere.insert(row.next<std::int64_t>()); });
  return elsewhere;
}

void release_requests(Sql& sql, Id engine, std::span<const std::int64_t> requests) {
  static const KeyListStatement remove(
      "DELETE FROM requests_in_flight WHERE engine_id = $1 AND request IN (SELECT column1 FROM {keys} AS k)",
      1);
  remove.run(sql, with_engine(requests, engine), {engine});
}

void release_all_requests(Sql& sql, Id engine) {
  sql.execute("DELETE FROM requests_in_flight WHERE engine_id = $1", {engine});
}

}  // namespace otium::store
