#pragma once

#include <cstdint>

#include "config/config.h"
#include "store/shortcuts/shortcuts.h"

// Identifies a shortcut's rows and settings, so that a later run set with the same takes its decisions.
namespace otium::engine {

// Identifies the request of one row. `attempt` is the step's last, or null. Requires a request that renders.
std::uint64_t hash_row_request(const core::Terms& terms, const core::Run& run, int step,
                               const core::Entry* attempt);

// Covers all that decides what the model would answer and what is learned from, but not the guarantee. The
// digests are stored, so their computation must never change.
class ShortcutDigest {
 public:
  ShortcutDigest(const config::Config& config, const core::Terms& terms, int step);

  void add_row(std::uint64_t request_hash);  // 0 for a row that does not reach the step.
  std::int64_t finish(const Key& key) const { return key.blind(std::to_string(hash_)); }

 private:
  std::uint64_t hash_ = 0;
};

// Whether the decisions of `earlier`, whose state is `state`, hold for `step` if their digests are equal.
bool can_reuse_decisions(store::Sql& sql, const core::Terms& terms, int step, const store::Shortcut& earlier,
                         const store::ShortcutState& state);

}  // namespace otium::engine
