#pragma once

#include <optional>

#include "config/config.h"
#include "dice.h"
#include "engine/window.h"
#include "invariants.h"
#include "store/sql/database.h"
#include "store/vault.h"
#include "trouble.h"

namespace otium::simulation {

// What the replicas and the users of one world share.
struct Surroundings {
  Dice& dice;
  const config::Config& config;
  store::Database& database;
  store::Vault& vault;
  Invariants& invariants;
  bool has_replicas = false;
  bool honours_limits = true;
  bool has_shortcuts = false;
  engine::Window window;

  Instant now;
  bool stormy = true;  // faults happen
  Instant backend_down_until;
  bool sick = true;  // the pool "dead" is down, and rows fail as ailments.h says
  std::optional<Trouble> trouble;
};

}  // namespace otium::simulation
