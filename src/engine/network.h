#pragma once

#include <cstdint>

#include "engine/resident.h"
#include "http/message.h"

namespace otium::engine {

using Ticket = std::uint64_t;

struct Outgoing {
  Ticket ticket = 0;
  http::Call call;
  const ReadyTask* task = nullptr;  // what it is for; null for a canary
  bool is_simulated = false;
};

// Carries an engine's calls. Neither function may call back into the engine.
class Network {
 public:
  virtual void start(Outgoing outgoing) = 0;
  virtual void abandon(Ticket ticket) = 0;

 protected:
  ~Network() = default;
};

}  // namespace otium::engine
