#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/ids.h"
#include "base/result.h"
#include "config/config.h"
#include "engine/runner.h"
#include "service/context.h"

namespace otium::service {

// Otium without HTTP: the store, and what works on it. `otiumd serve` and `otiumctl exec` each hold one.
class Instance {
 public:
  // Opens the store, and on the first start makes the data folder, its keys and the first account. A SQLite
  // folder that another process holds is refused with `data_dir_in_use`. Nothing runs yet.
  static Result<std::unique_ptr<Instance>> open(config::Config config,
                                                store::DiskReserve reserve = store::DiskReserve::none);

  // Drains and stops what `start` started.
  ~Instance();

  // Starts the engine, the autoscaler, the webhook sender, the checking of tables and the cleanup of old
  // data. Call it once, before other threads use the context.
  void start();

  const Context& context() const;
  Id first_account() const;
  const std::string& admin_key() const;

  Result<> health() const;  // why work cannot be stored just now, if it cannot
  std::optional<engine::Misconfiguration> misconfiguration() const;
  engine::Statistics statistics() const;

 private:
  struct State;
  explicit Instance(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace otium::service
