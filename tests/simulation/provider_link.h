#pragma once

#include <functional>
#include <map>

#include "provider.h"
#include "surroundings.h"

namespace otium::simulation {

// Thrown out of a call, by a process that dies just before it or just after.
struct Crash {};

// The provider and the way to it. In a storm, requests and replies are lost, requests arrive after their
// sender has given up, downloads break off, and the sender crashes or stalls.
class ProviderLink final : public http::Transport {
 public:
  // `stall` lets the rest of the world go on for a time, in the middle of a call.
  ProviderLink(Surroundings& world, std::function<void(Duration)> stall);

  http::Reply send(const http::Call& call) override;
  http::Reply send(const http::Call& call, const http::StreamedBody& body) override;
  http::Reply download(const http::Call& call, const std::function<bool(std::string_view)>& sink) override;

  // The clock is about to be set. Otium tells by it when a request can no longer arrive, so those arrive
  // first.
  void shift(Duration by);

  void make_batches_endless() { are_batches_endless_ = true; }
  const Provider& provider() const { return provider_; }

 private:
  bool strikes(std::int64_t odds) { return world_.stormy && world_.dice.one_in(odds); }
  Provider::Habits habits();
  void deliver_late_requests(Instant until);

  Surroundings& world_;
  std::function<void(Duration)> stall_;
  bool are_batches_endless_ = false;
  Provider provider_;
  std::multimap<Instant, http::Call> late_;
};

}  // namespace otium::simulation
