#pragma once

#include <span>

#include "core/reuse.h"
#include "store/open_set.h"

namespace otium::service {

// A run that has not begun, on its way into a run set.
struct Replay {
  core::Run run;
  std::vector<Id> items;  // whose answers are its own
  core::Journal journal;  // what it has done by stored answers
};

// Takes each run as far as stored answers do, just as an engine would, so that only the rest is priced and
// reserved for. It never parks a step. Afterwards a run serves for counting and pricing, but not for
// advancing.
void replay_stored_answers(store::Sql& sql, const store::OpenSet& set, const core::Answerers& answerers,
                           std::span<Replay* const> runs);

// How many runs to replay at a time, so that their tasks take little memory even if every list is full.
std::size_t runs_to_replay_at_once(const plan::Plan& plan);

}  // namespace otium::service
