#pragma once

#include "base/crypto.h"
#include "base/ids.h"
#include "store/sql/sql.h"

// Only the engine that owns a run may change it. To cancel or resume a run, any replica stores an order for
// that engine, which deletes the order in the commit that stores its effect. An order that comes too late, as
// for a run that has ended, is deleted without effect.
namespace otium::store {

Id order_cancel(Sql& sql, Id run);
Id order_resume(Sql& sql, const Key& key, Id run, int step, const Json& valid_output);
bool is_order_pending(Sql& sql, Id order);

}  // namespace otium::store
