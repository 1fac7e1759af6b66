#pragma once

#include <optional>
#include <string>

#include "service/views/damage.h"
#include "service/views/run_view.h"
#include "store/tables/runs.h"

namespace otium::service {

struct LoadedRun {
  store::StoredRun stored;
  std::string damage;  // why it could not be read whole, in which case it has no steps; empty when it could
};

// Makes views of the runs of one set. What they share is read once, when it is constructed.
class RunReader {
 public:
  RunReader(const Context& context, store::Sql& sql, const store::RunSet& set);

  const ViewedSet& set() const { return set_; }
  std::optional<LoadedRun> load(store::Sql& sql, Id run) const;
  RunView view(LoadedRun loaded) const;
  ParkedStep parked_step(const core::Run& run, int step) const;

 private:
  StepView view_step(store::StoredRun& stored, int step) const;
  Question question_of(const core::Run& run, int step) const;
  std::optional<Hold> hold_of(const core::Run& run, int step) const;

  Instant now_;
  ViewedSet set_;
  store::Pins pins_;
  SetProgress progress_;
};

// A step's status, with `ready` and `running`, which the journal does not record, worked out from `progress`.
StepStatus shown_status(const core::Terms& terms, const SetProgress& progress, const core::Run& run,
                        int step);

Json response_of(const core::Entry& entry);  // null when the entry has none

}  // namespace otium::service
