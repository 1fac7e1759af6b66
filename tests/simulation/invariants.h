#pragma once

#include <map>
#include <string>

#include "engine/resident.h"
#include "provider.h"
#include "store/sql/database.h"

namespace otium::simulation {

// The promises, checked on the tables themselves and not through the code that keeps them.
class Invariants {
 public:
  using Bills = std::map<Id, Money>;

  // Where the backend honours output limits, its bill may never exceed a cost limit or a balance.
  Invariants(store::Database& database, bool honours_limits)
      : database_(database), honours_limits_(honours_limits) {}

  // The backend's own record of direct calls. A run set's has every call, also one that a crash or a cancel
  // cut off. An account's has those that were sent under a limit, and whose end an engine has committed.
  void add_set_bill(Id set, Money bill) { set_bills_[set] += bill; }
  void add_account_bills(const Bills& bills);

  void check_after_commit();
  void check_at_end();
  void check_purchases(const Provider& provider);  // at the end, against what the provider says that it ran
  std::int64_t count_failures(Id set);             // its runs that have not succeeded

  // Passes a call of an engine that has lost the run without knowing: it may be repeated, never charged.
  void check_call(Id engine, const engine::ReadyTask& task);
  bool is_enrolled(Id engine);

 private:
  void check_bills(store::Sql& sql) const;

  store::Database& database_;
  bool honours_limits_;
  Bills set_bills_;
  Bills account_bills_;
  std::map<Id, std::string> ended_runs_;
  std::map<std::pair<Id, core::TaskId>, std::optional<core::RequestId>> requests_;
};

}  // namespace otium::simulation
