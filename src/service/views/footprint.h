#pragma once

#include <cstddef>

#include "base/footprint.h"
#include "store/tables/runs.h"

namespace otium::service {

// About how many bytes of memory a run takes once it is read, with its journal.
inline std::size_t footprint_of(const store::StoredRun& stored) {
  std::size_t bytes = footprint_of(stored.run.input);
  for (const StepResult& result : stored.run.results)
    bytes += sizeof(core::Progress) + footprint_of(result.output);
  for (const auto& entry : stored.journal) {
    bytes += sizeof(core::Entry) + entry->response.size() + footprint_of(entry->output);
  }
  return bytes;
}

}  // namespace otium::service
