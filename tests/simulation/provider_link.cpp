#include "provider_link.h"

#include <utility>

#include "replies.h"

namespace otium::simulation {
namespace {

http::Reply broken() { return {.trouble = http::Reply::Trouble::broken, .cause = "connection reset"}; }

}  // namespace

ProviderLink::ProviderLink(Surroundings& world, std::function<void(Duration)> stall)
    : world_(world), stall_(std::move(stall)), provider_(habits(), world.dice) {}

Provider::Habits ProviderLink::habits() {
  Dice& dice = world_.dice;
  const auto answer = [this](const http::Call& call) {
    return strikes(12) ? http::Reply{.status = world_.dice.pick<int>({400, 429, 500})}
                       : answer_to(call, world_);
  };
  return {.batch_time =
              [this, &dice] { return are_batches_endless_ ? 30h : dice.between(0s, strikes(5) ? 40s : 3s); },
          .cancel_time = dice.between(0s, 4s),
          .answer = answer,
          .garbles = [this] { return strikes(12); },
          .queue_bytes = dice.one_in(3) ? std::optional(2000) : std::nullopt};
}

void ProviderLink::deliver_late_requests(Instant until) {
  while (!late_.empty() && late_.begin()->first <= until) {
    const auto late = late_.extract(late_.begin());
    provider_.handle(late.mapped(), std::min(late.key(), world_.now));
  }
}

void ProviderLink::shift(Duration by) {
  deliver_late_requests(never);
  provider_.shift(by);
}

http::Reply ProviderLink::send(const http::Call& call) {
  deliver_late_requests(world_.now);
  if (world_.stormy && world_.now < world_.backend_down_until)
    return {.trouble = http::Reply::Trouble::unreachable, .cause = "connection refused"};

  // With a file, a batch is safe from a request that comes however late. Without, only within the timeout.
  const bool creates = call.method == "POST" && call.url.ends_with("/batches");
  const bool has_file = !call.url.contains("/messages/");
  const std::int64_t odds = creates || call.url.ends_with("/files") ? 10 : 30;
  if (creates && !has_file && strikes(5)) provider_.serve_stranger(call, world_.now);
  if (creates && has_file && strikes(odds)) stall_(world_.dice.between(1s, 25s));
  if (creates && strikes(odds)) {
    late_.emplace(world_.now + world_.dice.between(0s, has_file ? 20s : call.timeout), call);
    return {.trouble = http::Reply::Trouble::timed_out, .cause = "timed out"};
  }
  if (strikes(odds)) throw Crash();
  if (strikes(odds)) return world_.dice.pick<http::Reply>({broken(), {.status = 429}, {.status = 503}});
  if (creates && has_file && strikes(odds)) return make_missing_file_reply();
  if (creates && strikes(2 * odds)) return {.status = world_.dice.pick<int>({402, 403, 413})};

  http::Reply reply = provider_.handle(call, world_.now);
  if (strikes(odds)) throw Crash();
  if (strikes(2 * odds)) stall_(world_.dice.between(1s, 16s));
  if (strikes(odds)) return world_.dice.pick<http::Reply>({broken(), {.status = 502}, {.status = 200}});
  return reply;
}

http::Reply ProviderLink::send(const http::Call& call, const http::StreamedBody& body) {
  const std::optional<http::Call> whole = with_body(call, body);
  return whole ? send(*whole) : broken();
}

http::Reply ProviderLink::download(const http::Call& call,
                                   const std::function<bool(std::string_view)>& sink) {
  http::Reply reply = send(call);
  if (!reply.succeeded()) return reply;
  if (reply.body.empty() && provider_.handle(call, world_.now).body != reply.body) return broken();
  const std::string body = std::exchange(reply.body, {}).substr(static_cast<std::size_t>(call.range_start));
  const auto cut = static_cast<std::size_t>(world_.dice.between(0, std::ssize(body)));
  return sink(body.substr(0, cut)) && !strikes(10) && sink(body.substr(cut)) ? reply : broken();
}

}  // namespace otium::simulation
