#pragma once

#include "engine/resident.h"

namespace otium::engine {

// Bounds the memory that runs take as they work, which may be hundreds of times that of their inputs.
//
// A run with a call to make weighs the answers of its ended steps, and the tasks and answers that its lists
// have or are expected to have. A list is first expected to be as long as it may be, and then as long as
// those of the set's latest runs; likewise an element's answer. A run that is loaded while there is no room
// waits, and begins no step.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t bytes) : budget_(bytes) {}

  // Each of the `sets` in memory has room for one run at least, and for its share whatever the others take.
  bool has_room_in(const ResidentSet& set, std::size_t sets) const;

  // To be called whenever the run has changed.
  void weigh(Resident& resident);

 private:
  std::size_t budget_;
  std::size_t total_ = 0;
};

// Counts the answers among a run's new entries, and learns from their sizes and from the lengths of its
// lists.
void note_growth(Resident& resident, const core::Journal& entries);

}  // namespace otium::engine
