#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "store/sql/sql.h"

// How engines and the autoscaler talk: engines publish their backlog, and the autoscaler each pool's gate.
namespace otium::store {

// What one engine has for one step of one run set. Runs that no engine has loaded yet are not in it.
struct Backlog {
  Id run_set = 0;
  int step = 0;
  std::string product;  // empty for a tool step, as is the pool
  std::string pool;     // the product's home, even for calls that spilled
  std::int64_t queued = 0;
  std::int64_t in_flight = 0;
  std::int64_t resident_runs = 0;  // of the set, on that engine
  std::string outage;              // why no server of the pool takes the product's calls, if none does
  Duration unanswered_for{};       // how long its calls have had no answer, once that is worth telling
  std::vector<Id> runs_in_flight;  // whose calls `in_flight` counts

  friend bool operator==(const Backlog&, const Backlog&) = default;
};

std::vector<Backlog> read_backlog(Sql& sql);
std::vector<Backlog> read_backlog(Sql& sql, Id run_set);

// Replaces the engine's backlog of the run sets that are named. One with no steps has none any more.
using BacklogBySet = std::map<Id, std::vector<Backlog>>;
void replace_backlog(Sql& sql, Id engine, const BacklogBySet& changes);

// A pool with `capacity` is closed until its gate says otherwise. For any other pool only `spilling` counts.
struct Gate {
  std::string pool;
  bool serving = false;
  bool spilling = false;  // its products' overflow takes work too
  std::string hold;       // why it is not serving: "gathering", "price", …
  std::string detail;
  std::optional<Instant> latest_start;

  friend bool operator==(const Gate&, const Gate&) = default;
};

std::vector<Gate> read_gates(Sql& sql);
void write_gate(Sql& sql, const Gate& gate);

}  // namespace otium::store
