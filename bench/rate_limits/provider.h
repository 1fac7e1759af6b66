#pragma once

#include <cstdint>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include "backend/rate_report.h"
#include "http/message.h"

namespace otium::bench {

enum class Counting : std::uint8_t { bucket, fixed_minute, sliding_minute };

// One of a provider's limits, and what has been taken from it.
class Allowance {
 public:
  Allowance(backend::Metered what, std::int64_t per_minute, Counting counting)
      : what(what), per_minute(per_minute), counting_(counting) {}

  double remaining(Instant now);
  Duration time_until(double amount, Instant now);  // remains
  void take(double amount, Instant now);

  backend::Metered what;
  std::int64_t per_minute;
  double taken_by_otium = 0;

 private:
  Counting counting_;
  double used_ = 0;
  Instant updated_at_;
  std::deque<std::pair<Instant, double>> recent_;
};

struct ProviderRules {
  Counting counting = Counting::bucket;
  bool is_anthropic = false;       // its protocol, and separate limits on input and output
  bool counts_token_limit = true;  // and not the tokens of the answer
  bool sends_headers = true;
  std::int64_t requests_per_minute = 500;
  std::int64_t tokens_per_minute = 200'000;  // for Anthropic, of input; a fifth as many of output
  double taken_by_others = 0;                // the part of each limit that someone with the same key uses
};

// A hosted model with limits by the minute. A call that would pass one gets a 429 and is not counted.
class Provider {
 public:
  struct Response {
    Duration after;
    http::Reply reply;
  };

  explicit Provider(const ProviderRules& rules);

  Response respond(const http::Call& call, Instant now);

  // The time that the answered calls would take at exactly the tightest limit, less what others use.
  Duration shortest_time() const;
  std::int64_t calls() const { return calls_; }
  std::int64_t refused() const { return refused_; }

 private:
  http::Headers headers(Instant now);
  std::string answer(std::int64_t input, std::int64_t output) const;
  void serve_others(Instant now);

  ProviderRules rules_;
  std::vector<Allowance> allowances_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): every run is the same
  Instant others_served_at_ = never;
  std::int64_t calls_ = 0;
  std::int64_t refused_ = 0;
};

}  // namespace otium::bench
