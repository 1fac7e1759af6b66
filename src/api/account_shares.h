#pragma once

#include <cstdint>

#include "api/budget.h"
#include "api/workload.h"
#include "base/result.h"
#include "http/workers.h"

namespace otium::api {

// Divides the server's threads, connections and memory between accounts, so that one account's requests
// cannot keep another's from being served. docs/api.md states the limits. Safe to use from any thread.
class AccountShares {
 public:
  // What one request holds of its account's share, until it is destroyed. Each method either takes what it
  // asks for, or gives the refusal to send.
  class Usage {
   public:
    Usage(AccountShares& shares, Id account);

    Result<> begin_request();
    Result<> hold_body(std::int64_t bytes, Workload workload);  // all of it that is in memory
    void release_body() { body_.release(); }

    // For what the client has yet to read. A reply that has begun can no longer be refused, only broken off,
    // so it is allowed more.
    Result<> begin_reply(std::int64_t bytes);
    Result<> continue_reply(std::int64_t bytes);

   private:
    Result<> hold_reply(std::int64_t bytes, std::int64_t limit);

    Budget::Claim request_;
    Budget::Claim body_;
    Budget::Claim reply_;
  };

  http::Workers& workers_for(Workload workload);

  // For requests whose account is not known yet. Their owner is a hash of the key that they show.
  http::Workers& key_checkers() { return key_checkers_; }

 private:
  Budget requests_;
  Budget bodies_;
  Budget replies_;

  // A store has eight connections for reading, which is why an account gets fewer threads than that.
  http::Workers key_checkers_{{.threads = 8, .threads_per_owner = 4}};
  http::Workers light_{{.threads = 32, .threads_per_owner = 4}};
  http::Workers heavy_{{.threads = 16, .threads_per_owner = 2}};
  http::Workers tests_{{.threads = 2, .threads_per_owner = 1}};
  http::Workers probes_{{.threads = 8, .threads_per_owner = 2}};
};

}  // namespace otium::api
