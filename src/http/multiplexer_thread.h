#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "http/multiplexer.h"

namespace otium::http {

// A `Multiplexer` on a thread of its own, so that sending and receiving take none of its owner's time. It has
// the same contract: the calls that were started leave at the next `wait`, and only `interrupt` may be called
// from a thread other than the owner's.
class MultiplexerThread {
 public:
  using Ticket = Multiplexer::Ticket;
  using Finished = Multiplexer::Finished;

  explicit MultiplexerThread(const std::vector<std::string>& egress_allow);

  void start(Ticket ticket, Call call);
  void abandon(Ticket ticket);
  std::vector<Finished> wait(Duration timeout);
  void interrupt();

 private:
  struct Order {
    Ticket ticket = 0;
    std::optional<Call> call;  // without one, the order is to abandon the ticket's call
  };

  void run(const std::stop_token& stop);
  // Hands `finished` over to the owner, and returns the orders that the owner has given meanwhile.
  std::vector<Order> exchange(std::vector<Finished> finished);

  Multiplexer multiplexer_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Order> orders_;
  std::vector<Finished> finished_;
  bool is_interrupted_ = false;

  std::jthread thread_;  // last, so that it stops before the rest goes
};

}  // namespace otium::http
