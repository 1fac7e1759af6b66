#include "api/account_shares.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::api {
namespace {

constexpr std::int64_t requests_per_account = 512;  // a quarter of the server's connections
constexpr std::int64_t body_bytes_per_account = std::int64_t{128} << 20;
constexpr std::int64_t reply_bytes_per_account = std::int64_t{64} << 20;

// A running test can take over 100 MB, so the bodies of those that wait for it get less room.
constexpr std::int64_t test_body_bytes_per_account = std::int64_t{32} << 20;

// Small bodies and replies are not counted, so that an account at its limits can still poll and cancel.
constexpr std::int64_t small_body_bytes = 32 << 10;
constexpr std::int64_t small_reply_bytes = 64 << 10;

// A larger reply counts as this much. Otherwise it could never be sent.
constexpr std::int64_t most_counted_reply_bytes = reply_bytes_per_account / 2;

}  // namespace

AccountShares::Usage::Usage(AccountShares& shares, Id account)
    : request_(shares.requests_, account), body_(shares.bodies_, account), reply_(shares.replies_, account) {}

Result<> AccountShares::Usage::begin_request() {
  if (request_.resize(1, requests_per_account)) return {};
  return fail(Fault::unavailable, "too_many_requests",
              fmt::format("An account can have {} requests under way. Try again when some have ended.",
                          requests_per_account));
}

Result<> AccountShares::Usage::hold_body(std::int64_t bytes, Workload workload) {
  const std::int64_t limit =
      workload == Workload::workflow_test ? test_body_bytes_per_account : body_bytes_per_account;
  if (bytes <= small_body_bytes || body_.resize(bytes, limit)) return {};
  return fail(Fault::unavailable, "too_many_large_requests",
              "This account has too many large requests under way. Try again when some have ended.");
}

Result<> AccountShares::Usage::begin_reply(std::int64_t bytes) {
  return hold_reply(bytes, reply_bytes_per_account);
}

Result<> AccountShares::Usage::continue_reply(std::int64_t bytes) {
  return hold_reply(bytes, 2 * reply_bytes_per_account);
}

Result<> AccountShares::Usage::hold_reply(std::int64_t bytes, std::int64_t limit) {
  const std::int64_t counted = bytes <= small_reply_bytes ? 0 : std::min(bytes, most_counted_reply_bytes);
  if (reply_.resize(counted, limit)) return {};
  return fail(
      Fault::unavailable, "too_many_large_replies",
      fmt::format("An account's unread replies and downloads can hold {}. Read or close some, and try again.",
                  format_bytes(limit)));
}

http::Workers& AccountShares::workers_for(Workload workload) {
  switch (workload) {
    case Workload::heavy: return heavy_;
    case Workload::workflow_test: return tests_;
    case Workload::probe: return probes_;
    case Workload::light: break;
  }
  return light_;
}

}  // namespace otium::api
