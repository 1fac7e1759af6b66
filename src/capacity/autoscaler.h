#pragma once

#include <memory>

#include "base/time.h"
#include "config/config.h"
#include "store/sql/database.h"
#include "store/vault.h"

namespace otium::capacity {

// Starts and stops the pools that have `capacity`, on a thread of its own, from when it is constructed. It
// meets the engines only in the store: it reads their demand and writes each pool's state. Of several
// replicas, one at a time decides for a pool.
class Autoscaler {
 public:
  Autoscaler(const config::Config& config, store::Database& database, store::Vault& vault, Clock clock);

  // Stops what it started, unless another replica is there to take it over.
  ~Autoscaler();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace otium::capacity
