#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/sql/sql.h"
#include "store/tables/pools.h"

// Each replica has an autoscaler with a lease, and one of them starts and stops each pool. In the schema an
// autoscaler is a row of `keepers`.
namespace otium::store {

// What an autoscaler stores about a pool, so that another can take over.
struct PoolRecord {
  Gate gate;
  std::string state = "off";
  std::optional<Money> price;
  Duration busy_for{};   // how long the pool was kept full of late
  Duration work_done{};  // how long that work was expected to take

  friend bool operator==(const PoolRecord&, const PoolRecord&) = default;
};

struct StoredPool {
  PoolRecord record;
  std::optional<Id> autoscaler;
  Instant forced_until;
  bool is_stopped = false;  // an admin keeps it off
};

std::vector<StoredPool> read_pools(Sql& sql);

// Extends the lease, and removes the other autoscalers whose leases ended by `lapsed`. Gives the autoscaler's
// id, which is a new one if it had been removed itself.
Id renew_autoscaler(Sql& sql, Id autoscaler, Instant lapsed, Instant lease_until);

// Takes the pool, unless a live autoscaler has it.
void claim_pool(Sql& sql, Id autoscaler, std::string_view pool);

// For an autoscaler that is stopping. If another is live and not stopping, frees this one's pools for it and
// gives true.
bool hand_over_pools(Sql& sql, Id autoscaler, Instant now);
void remove_autoscaler(Sql& sql, Id autoscaler);

// False, with nothing written, when the pool is no longer that autoscaler's.
bool write_pool(Sql& sql, Id autoscaler, const PoolRecord& record);

// Asks for the pool to run until then, whatever its price. A time in the past withdraws the request.
void force_pool_on(Sql& sql, std::string_view pool, Instant until);

// While a pool is marked as stopped it stays off, whatever waits for it.
void mark_pool_stopped(Sql& sql, std::string_view pool, bool is_stopped);

std::vector<std::pair<Instant, Money>> read_prices(Sql& sql, std::string_view pool);
void add_price(Sql& sql, std::string_view pool, Instant since, Money price, Instant forget_before);

}  // namespace otium::store
