#include <utility>

#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"
#include "backend/error_reply.h"
#include "backend/reasoning_effort.h"
#include "backend/urls.h"

namespace otium::backend {
namespace {

// Groq serves OpenAI's protocol under /openai/v1.
class GroqDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "groq"; }
  bool recognises(std::string_view url) const override { return split_url(url).host == "api.groq.com"; }
  bool is_hosted() const override { return true; }

  // Groq's request headers count a day, and its token headers a minute.
  RateReport read_rate_limits(const http::Headers& headers) const override {
    RateReport report = read_rate_report(headers);
    report.is_daily_limit_reached = std::exchange(report[Metered::requests], {}).remaining == 0;
    return report;
  }

  CallResult read_reply(const Target& target, http::Reply reply, std::size_t request_bytes) const override {
    const bool is_daily_limit_reached = read_rate_limits(reply.rate_headers).is_daily_limit_reached;
    CallResult result = OpenAiCompatible::read_reply(target, std::move(reply), request_bytes);
    auto* failure = std::get_if<CallFailure>(&result);
    if (failure && failure->kind == CallFailure::Kind::rate_limited && is_daily_limit_reached) {
      failure->cause =
          failure_of(target.server, failure->kind, "says that the daily request limit is reached (HTTP 429)")
              .cause;
    }
    return result;
  }

 private:
  void adapt_body(const Target& target, Json& body) const override {
    move_token_limit(target, body, "max_completion_tokens");
    if (const std::string effort(body["reasoning_effort"].text()); !effort.empty())
      body.set("reasoning_effort", to_basic_effort(effort));
  }
};

}  // namespace

const Dialect& groq_dialect() {
  static constexpr GroqDialect dialect;
  return dialect;
}

}  // namespace otium::backend
