#pragma once

#include <cstddef>
#include <cstdint>

namespace otium::engine {

// How much work an engine keeps in memory; admission.h says how it is shared out. The simulation shrinks it,
// so that small run sets meet every limit.
struct Window {
  std::int64_t runs = 8192;
  std::size_t bytes = std::size_t{32} << 20;          // of inputs, parsed
  std::size_t working_bytes = std::size_t{48} << 20;  // of tasks and answers: see memory_budget.h
  std::int64_t runs_per_commit = 2048;                // that one commit loads
  std::size_t sets_per_commit = 64;
};

}  // namespace otium::engine
