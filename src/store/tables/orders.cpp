#include "store/tables/orders.h"

namespace otium::store {

Id order_cancel(Sql& sql, Id run) {
  return sql.scalar("INSERT INTO orders (run_id) VALUES ($1) RETURNING id", {run}).value();
}

Id order_resume(Sql& sql, const Key& key, Id run, int step, const Json& valid_output) {
  return sql
      .scalar("INSERT INTO orders (run_id, step, sealed) VALUES ($1, $2, $3) RETURNING id",
              {run, step, Bytes{key.seal(valid_output.dump(), run)}})
      .value();
}

bool is_order_pending(Sql& sql, Id order) {
  return sql.scalar("SELECT id FROM orders WHERE id = $1", {order}).has_value();
}

}  // namespace otium::store
