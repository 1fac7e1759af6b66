#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capacity/policy.h"
#include "config/config.h"
#include "plan/plan.h"
#include "store/tables/pools.h"
#include "store/vault.h"

namespace otium::capacity {

// How far a live run set has come.
struct SetProgress {
  std::shared_ptr<const plan::Plan> plan;
  Id account = 0;
  Instant deadline;
  std::int64_t running = 0;  // runs
  std::int64_t held = 0;
  std::vector<std::int64_t> unfinished;  // for each step, the runs in which it has not ended
  std::vector<store::Backlog> backlog;
};

// What the run set needs of the pool; nullopt while none of its calls there is ready or under way.
std::optional<SetDemand> estimate_demand(const config::Config& config, const config::Pool& pool,
                                         const SetProgress& progress);

// What is asked of one pool.
struct PoolDemand {
  std::map<Id, SetDemand> sets;  // by run set
  bool is_full = false;          // calls wait for it
  bool has_outage = false;
  bool takes_overflow = false;  // another pool is spilling calls to it
};

// Reads the engines' backlog, and keeps the plans of the run sets in it.
class DemandReader {
 public:
  DemandReader(const config::Config& config, store::Vault& vault) : config_(config), vault_(vault) {}

  std::map<std::string, PoolDemand> read(store::Sql& sql, std::span<const config::Pool* const> pools);

 private:
  std::map<Id, SetProgress> read_progress(store::Sql& sql);

  const config::Config& config_;
  store::Vault& vault_;
  std::map<Id, SetProgress> sets_;
};

}  // namespace otium::capacity
