#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/rate_report.h"
#include "base/time.h"
#include "core/answer.h"
#include "plan/catalog.h"

namespace otium::engine {

// Keeps the calls for one model within what its provider allows in a minute, as declared or as the headers of
// its replies say. Without a limit it holds nothing back.
//
// Providers count in refilling buckets, in fixed or sliding minutes, and some by the second. Only an even
// pace suits them all, so calls go out evenly at a little under the limit, and unused allowance is not saved
// up. A call is charged a guess at its tokens when it is sent, and the difference when it is answered.
class Pacer {
 public:
  // What a call was charged. It must be kept until its reply.
  struct Charge {
    std::array<double, backend::metered_count> amounts{};
    std::int64_t prompt_estimate = 0;
    std::int64_t token_limit = 0;
    Instant at;
  };

  // A provider that `expects_limits` gets a call a second until its first reply has told them.
  // `counts_token_limit` is as in backend::Dialect, and is only where the pacer starts from.
  Pacer(bool expects_limits, bool counts_token_limit)
      : awaits_first_reply_(expects_limits), counts_token_limit_(counts_token_limit) {}

  void declare(const plan::RateLimits& limits);  // the lowest of all that are declared or learnt holds
  void set_share(double share);                  // this engine's part of the limits

  bool is_active() const { return has_limit_ || awaits_first_reply_; }
  bool charges_token_limit() const { return has_limit_ && counts_token_limit_; }
  Instant ready_at() const { return ready_at_; }  // for the next call
  Instant paused_until() const { return paused_until_; }

  // `prompt_estimate` may be 0 while it is not active, and `token_limit` is 0 when the request has none.
  Charge charge(std::int64_t prompt_estimate, std::int64_t token_limit, Instant now);

  // Every reply but a rate limit's refusal. `usage` is null unless it is an answer.
  void note_reply(const Charge& charge, const backend::RateReport& report, const core::Usage* usage,
                  Instant now);

  // A call was refused by a rate limit. True when its headers show that the model's allowance really is used
  // up, as when someone else has the same key. The pacer has then paused and slowed down.
  bool note_refusal(const Charge& charge, const backend::RateReport& report, Duration retry_after,
                    Instant now);

  // Calls are refused although the pace is right by our count, so the provider must count more than we do.
  void count_token_limits();

 private:
  using Amounts = decltype(Charge::amounts);

  struct Meter {
    std::optional<std::int64_t> declared;
    std::optional<std::int64_t> learnt;
    double owed = 0;  // sent, and not yet made up for by time; below zero, a little that is saved

    std::optional<std::int64_t> limit() const;
  };

  Amounts amounts_of(double input, double cached, double output, std::int64_t token_limit) const;
  double per_second(const Meter& meter) const;
  void learn_limits(const backend::RateReport& report, const Amounts& taken);
  void learn_from_answer(const Charge& charge, const backend::RateReport& report, const core::Usage& usage);
  void catch_up(Instant now);
  void add_owed(const Amounts& more, const Amounts& less);

  std::array<Meter, backend::metered_count> meters_;
  bool has_limit_ = false;
  bool awaits_first_reply_;
  bool counts_token_limit_;
  bool is_sure_of_counting_ = false;  // a refusal has shown that token limits count
  double share_ = 1;
  double pace_ = 1;  // falls with each refusal, and recovers with time

  // Moving averages of the answers.
  std::int64_t answers_ = 0;
  double input_per_estimate_ = 1;
  double cached_per_estimate_ = 0;
  std::optional<double> usual_output_;

  Instant updated_at_;
  Instant slowed_at_;
  Instant paused_until_;
  Instant ready_at_;
};

}  // namespace otium::engine
