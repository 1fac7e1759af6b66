#include "engine/batches/line_errors.h"

namespace otium::engine {
namespace {

// A provider also answers HTTP 403 or 404 for one prompt, so a few such lines prove nothing about the batch.
constexpr std::size_t min_misconfigured_lines = 8;

}  // namespace

bool LineErrorClassifier::withhold_reply(Id call, const store::LineReply& reply) {
  using Kind = backend::CallFailure::Kind;
  has_answer_ |= reply.status / 100 == 2;
  if (reply.status / 100 != 4) return false;
  const backend::CallResult result =
      dialect_.read_reply(target_, {.status = reply.status, .body = reply.body}, /*request_bytes=*/0);
  const auto* failure = std::get_if<backend::CallFailure>(&result);
  if (!failure) return false;
  if (failure->kind == Kind::out_of_quota) {
    billing_error_ = failure->cause;
    return true;
  }
  if (failure->kind != Kind::misconfigured) return false;
  configuration_error_ = failure->cause;
  configuration_replies_.emplace_back(call, reply);
  return true;
}

bool LineErrorClassifier::is_misconfigured() const {
  return !has_answer_ && configuration_replies_.size() >= min_misconfigured_lines;
}

LineErrorClassifier::Replies LineErrorClassifier::take_line_specific_replies() {
  return is_misconfigured() ? Replies() : std::exchange(configuration_replies_, {});
}

std::optional<std::string> LineErrorClassifier::find_batch_error() const {
  return is_misconfigured() ? configuration_error_ : billing_error_;
}

}  // namespace otium::engine
