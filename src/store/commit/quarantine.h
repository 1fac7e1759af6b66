#pragma once

#include "store/commit/loading.h"

namespace otium::store {

// Fails the live runs of a slice that `engine` owns and cannot load, without reading their steps, and gives
// back what they reserved. Their set is stopped as by a cancel, and ends as failed, with the cause.
void quarantine(Sql& sql, Vault& vault, Id engine, const DamagedSlice& slice, const Commit& commit);

}  // namespace otium::store
