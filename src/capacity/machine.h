#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "capacity/driver.h"
#include "capacity/policy.h"
#include "capacity/waiting.h"

namespace otium::capacity {

// Brings a pool's servers up and down through its driver, and watches their health. Never blocks.
class Machine {
 public:
  enum class Move : std::uint8_t { none, start, stop };

  // `was_started`: an earlier autoscaler may have left it running.
  Machine(const config::Pool& pool, std::unique_ptr<Driver> driver, bool was_started,
          const config::Timers& timers);

  // Takes in what the driver and the servers have said since the last time.
  void observe(Instant now);

  // These are two calls, so that the caller can store a move before it is made.
  Move next_move(bool wanted, Instant now);
  void make(Move move);

  Phase phase() const;
  bool is_inherited() const { return state_ == State::inherited; }
  bool is_stopped() const { return state_ == State::stopped; }
  bool has_failed_to_stop() const { return state_ == State::stuck; }
  std::string_view state_after(Move move) const;           // as the API names it
  const std::string& trouble() const { return trouble_; }  // why it is not up, if something went wrong

 private:
  enum class State : std::uint8_t {
    stopped,
    inherited,  // from another autoscaler, and not yet seen
    launching,  // the driver is starting it
    booting,    // until a server is healthy
    up,
    lost,  // it failed to start or has vanished; something may be left of it
    hung,  // it never became healthy, and must be stopped before another try
    stopping,
    stuck,  // stopping failed
  };

  void on_driver_result(const Result<>& outcome, Instant now);
  void on_health_result(const Result<>& health, Instant now);
  void enter(State state);
  void enter_trouble(State state, std::string trouble, Instant now);
  bool is_watched() const;

  const config::Pool& pool_;
  config::Timers timers_;
  std::unique_ptr<Driver> driver_;
  State state_;
  std::string trouble_;
  int failures_ = 0;  // since it was last up for a while
  int timeouts_ = 0;
  int failed_checks_ = 0;
  bool is_interrupted_ = false;
  Timer retry_;
  Timer patience_;
  Timer probation_;
  Timer next_check_;
  BackgroundWork<Result<>> driving_;
  BackgroundWork<Result<>> checking_;
};

}  // namespace otium::capacity
