#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "base/ids.h"

namespace otium::api {

// How much of one resource, such as memory, each account's requests hold. Safe to use from any thread.
class Budget {
 public:
  // What one request holds. It starts empty, and is given back when it is destroyed.
  class Claim {
   public:
    Claim(Budget& budget, Id account) : budget_(budget), account_(account) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { release(); }

    // False, and nothing changes, when it would grow and take its account's total past `limit`.
    [[nodiscard]] bool resize(std::int64_t amount, std::int64_t limit) {
      if (amount == amount_) return true;
      const std::lock_guard lock(budget_.mutex_);
      std::int64_t& total = budget_.totals_[account_];
      if (amount > amount_ && total - amount_ + amount > limit) return false;
      total += amount - amount_;
      amount_ = amount;
      return true;
    }

    void release() { static_cast<void>(resize(0, 0)); }

   private:
    Budget& budget_;
    const Id account_;
    std::int64_t amount_ = 0;
  };

 private:
  std::mutex mutex_;
  std::map<Id, std::int64_t> totals_;
};

}  // namespace otium::api
