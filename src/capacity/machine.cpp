#include "capacity/machine.h"

#include <algorithm>

#include "base/log.h"
#include "capacity/health.h"

namespace otium::capacity {
namespace {

constexpr Duration check_interval_while_booting = 200ms;
constexpr int failed_checks_until_lost = 3;
constexpr Duration first_retry = 500ms;
constexpr Duration longest_retry = 1min;
constexpr Duration least_patience = 1min;
constexpr Duration probation = 1min;  // a machine that dies sooner is retried ever more slowly

Duration doubled(Duration duration, int times) { return duration * (1 << std::min(times, 10)); }

// A server that refuses the key counts as up, since a restart would not mend that.
Result<> check_servers(const config::Pool& pool, const std::stop_token& stop) {
  Result<> health = check_health(pool, stop);
  if (!health && health.error().code == key_refused) return {};
  return health;
}

}  // namespace

Machine::Machine(const config::Pool& pool, std::unique_ptr<Driver> driver, bool was_started,
                 const config::Timers& timers)
    : pool_(pool),
      timers_(timers),
      driver_(std::move(driver)),
      state_(was_started ? State::inherited : State::stopped) {}

void Machine::observe(Instant now) {
  if (const auto outcome = driving_.take()) on_driver_result(*outcome, now);
  if (const auto ending = is_watched() ? driver_->ending() : std::nullopt)
    enter_trouble(State::lost, *ending, now);
  if (const auto health = checking_.take(); health && is_watched()) on_health_result(*health, now);
  if (is_watched() && !checking_.is_under_way() && next_check_.is_due(now)) {
    checking_.begin([this](const std::stop_token& stop) { return check_servers(pool_, stop); });
  }
}

void Machine::on_driver_result(const Result<>& outcome, Instant now) {
  const bool was_interrupted = std::exchange(is_interrupted_, false);
  if (state_ == State::stopping) {
    if (!outcome) return enter_trouble(State::stuck, outcome.error().message, now);
    enter(State::stopped);
    log::info("pool stopped", {{"pool", pool_.name}});
  } else if (outcome) {
    enter(State::booting);
    patience_.set(now, doubled(std::max(4 * pool_.capacity->startup, least_patience), timeouts_));
  } else if (was_interrupted) {
    enter(State::lost);
  } else {
    enter_trouble(State::lost, outcome.error().message, now);
  }
}

void Machine::on_health_result(const Result<>& health, Instant now) {
  failed_checks_ = health ? 0 : failed_checks_ + 1;
  next_check_.set(now, state_ == State::up ? timers_.health_check_interval : check_interval_while_booting);
  if (health && state_ != State::up) {
    enter(State::up);
    trouble_.clear();
    timeouts_ = 0;
    probation_.set(now, probation);
    log::info("pool is up", {{"pool", pool_.name}});
  } else if (health) {
    if (probation_.is_due(now)) failures_ = 0;
  } else if (state_ != State::booting && failed_checks_ >= failed_checks_until_lost) {
    enter_trouble(State::lost, "its servers have vanished: " + health.error().message, now);
  } else if (state_ == State::booting && patience_.is_due(now)) {
    ++timeouts_;
    enter_trouble(State::hung, "it was started but is not ready: " + health.error().message, now);
  }
}

Machine::Move Machine::next_move(bool wanted, Instant now) {
  const bool may_retry = retry_.is_due(now);
  switch (state_) {
    case State::stopped: return wanted && may_retry ? Move::start : Move::none;
    case State::launching:
      if (!wanted) driving_.interrupt();
      is_interrupted_ = is_interrupted_ || !wanted;
      return Move::none;
    case State::inherited:
    case State::booting:
    case State::up: return wanted ? Move::none : Move::stop;
    case State::lost: return !wanted ? Move::stop : may_retry ? Move::start : Move::none;
    case State::hung: return Move::stop;
    case State::stopping: return Move::none;
    case State::stuck: return !may_retry ? Move::none : wanted ? Move::start : Move::stop;
  }
  return Move::none;
}

void Machine::make(Move move) {
  if (move == Move::none) return;
  const bool starts = move == Move::start;
  if (!starts && state_ != State::hung) trouble_.clear();
  enter(starts ? State::launching : State::stopping);
  log::info(starts ? "starting pool" : "stopping pool", {{"pool", pool_.name}});
  driving_.begin([this, starts](const std::stop_token& stop) {
    return starts ? driver_->start(stop) : driver_->stop(stop);
  });
}

Phase Machine::phase() const {
  if (state_ == State::up) return Phase::up;
  const bool is_coming = state_ == State::inherited || state_ == State::launching || state_ == State::booting;
  return is_coming ? Phase::starting : Phase::off;
}

std::string_view Machine::state_after(Move move) const {
  if (move == Move::stop || state_ == State::stopping) return "stopping";
  if (move == Move::start || phase() == Phase::starting) return "starting";
  return state_ == State::up ? "up" : is_stopped() ? "off" : "unavailable";
}

void Machine::enter(State state) {
  state_ = state;
  if (!is_watched()) checking_.interrupt();
}

void Machine::enter_trouble(State state, std::string trouble, Instant now) {
  const bool was_ours = !is_inherited();
  enter(state);
  if (!was_ours) return;
  trouble_ = std::move(trouble);
  retry_.set(now, std::min(doubled(first_retry, failures_++), longest_retry));
  log::warn("pool is in trouble", {{"pool", pool_.name}, {"cause", trouble_}});
}

bool Machine::is_watched() const {
  return state_ == State::inherited || state_ == State::booting || state_ == State::up;
}

}  // namespace otium::capacity
