#pragma once

#include <map>
#include <optional>

#include "config/config.h"
#include "estimate/measurements.h"
#include "store/sql/sql.h"
#include "store/tables/run_sets.h"

namespace otium::service {

// Reads how fast the calls of earlier run sets were answered, each run set once.
class SpeedReader {
 public:
  SpeedReader(store::Sql& sql, const config::Config& config) : sql_(sql), config_(config) {}

  // The speed of the step of that run set which bought the answer with this key in the journal.
  std::optional<estimate::Speed> speed_of(Id run_set, Id answer);

 private:
  std::map<int, estimate::Speed> read_speeds(const store::RunSet& set) const;

  store::Sql& sql_;
  const config::Config& config_;
  std::map<Id, std::map<int, estimate::Speed>> speeds_;  // by run set and step
};

}  // namespace otium::service
