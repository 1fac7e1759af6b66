#pragma once

#include <functional>
#include <thread>

#include "base/ids.h"
#include "base/time.h"
#include "config/config.h"
#include "store/sql/database.h"
#include "store/vault.h"

namespace otium::engine {

// Calls `work` until the thread is asked to stop, each time when the last call said or after `poll_interval`.
void keep_until_stopped(const std::stop_token& stop, const Clock& clock, Duration poll_interval,
                        const std::function<Instant()>& work);

// Runs a BatchKeeper in real time, until the thread is asked to stop. A call that is under way then has a few
// seconds to end. `engine_id` and `wake_engine` are called on that thread.
std::jthread start_batch_keeper(const config::Config& config, store::Database& database, store::Vault& vault,
                                Clock clock, std::function<Id()> engine_id,
                                std::function<void()> wake_engine);

}  // namespace otium::engine
