#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/time.h"
#include "http/message.h"

namespace otium::http {

// Thousands of calls at once on one thread. Only `interrupt` may be called from another.
class Multiplexer {
 public:
  using Ticket = std::uint64_t;  // the caller's name for a call
  struct Finished {
    Ticket ticket = 0;
    Reply reply;
  };

  // `egress_allow` lists the private ranges that guarded calls may reach.
  explicit Multiplexer(const std::vector<std::string>& egress_allow);
  ~Multiplexer();

  void start(Ticket ticket, Call call);
  void abandon(Ticket ticket);  // ends the call; `wait` will not return it

  // Moves the calls along until some finish, `timeout` runs out or `interrupt` is called.
  std::vector<Finished> wait(Duration timeout);
  void interrupt();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace otium::http
