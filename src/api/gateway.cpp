#include "api/gateway.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "api/monitoring.h"
#include "api/routes.h"
#include "base/log.h"
#include "base/text.h"
#include "service/admin/api_keys.h"

namespace otium::api {
namespace {

constexpr std::int64_t upload_buffer_bytes = std::int64_t{2} << 20;  // the most that an upload has in memory
constexpr std::size_t largest_light_body_bytes = 1 << 20;

std::string_view bearer_key(const http::RequestHead& head) {
  constexpr std::string_view scheme = "bearer ";
  const std::string_view header = head.header("authorization").value_or("");
  return to_lower(header).starts_with(scheme) ? trim(header.substr(scheme.size())) : "";
}

bool target_is_utf8(const http::RequestHead& head) {
  return !find_invalid_utf8(head.path) && std::ranges::none_of(head.query, [](const auto& pair) {
    return find_invalid_utf8(pair.second).has_value();
  });
}

}  // namespace

class Gateway::Responder final : public http::Responder {
 public:
  Responder(Gateway& gateway, http::RequestHead head)
      : gateway_(gateway), request_{.context = gateway.instance_.context(), .head = std::move(head)} {
    Router::Match match = gateway_.router_.find(request_.head.method, request_.head.path);
    route_ = match.route;
    request_.path_parameters = std::move(match.parameters);
    if (route_ == nullptr) allowed_methods_ = std::move(match.allowed_methods);
  }

  http::WorkQueue queue() override {
    const auto owner_named = [](std::string_view name) {
      return static_cast<Id>(std::hash<std::string_view>()(name));
    };
    AccountShares& shares = gateway_.shares_;
    if (is_probe()) return {&shares.workers_for(Workload::probe), owner_named(route_->pattern)};
    if (!usage_) return {&shares.key_checkers(), owner_named(bearer_key(request_.head))};
    return {&shares.workers_for(workload()), request_.account};
  }

  std::optional<Response> begin() override { return refusal_of(check_head()); }
  std::optional<Response> receive(std::string_view piece) override { return refusal_of(take(piece)); }
  Response finish() override { return conclude(upload_ ? upload_->finish() : route_->handler(request_)); }

 private:
  bool is_probe() const { return route_ != nullptr && route_->options.workload == Workload::probe; }

  Workload workload() const {
    const Workload usual = route_->options.workload;
    const std::string_view parameter = route_->options.heavy_with;
    const bool asks_much =
        request_.body.size() > largest_light_body_bytes || (!parameter.empty() && request_.query(parameter));
    return usual == Workload::light && asks_much ? Workload::heavy : usual;
  }

  Result<> check_head() {
    TRY(check_route());
    TRY(check_access());
    TRY(check_size(request_.head.content_length.value_or(0)));
    usage_.emplace(gateway_.shares_, request_.account);
    if (!is_probe()) TRY(usage_->begin_request());
    if (!route_->upload) return {};
    TRY(usage_->hold_body(
        std::min(request_.head.content_length.value_or(upload_buffer_bytes), upload_buffer_bytes),
        workload()));
    upload_ = TRY(route_->upload(request_));
    return {};
  }

  Result<> check_route() const {
    const http::RequestHead& head = request_.head;
    if (!target_is_utf8(head)) return fail(Fault::invalid, "invalid_url", "The URL is not UTF-8.");
    if (route_ != nullptr) return {};
    if (!allowed_methods_.empty()) {
      return fail(Fault::invalid, "method_not_allowed", fmt::format("This path takes {}.", allowed_methods_));
    }
    return fail(Fault::not_found, "unknown_route",
                fmt::format("No route is at {}. /openapi.json lists them.", excerpt(head.path)));
  }

  Result<> check_access() {
    if (route_->options.access == Access::anyone) return {};
    const std::string_view key = bearer_key(request_.head);
    if (key.empty()) {
      return fail(Fault::unauthorized, "missing_api_key", "Send an API key, as `Authorization: Bearer KEY`.");
    }
    request_.admin = equal_in_constant_time(sha256(key), gateway_.admin_key_hash_);
    std::optional<Id> account = gateway_.instance_.first_account();
    if (!request_.admin) account = TRY(service::account_of_key(request_.context, key));
    if (!account) return fail(Fault::unauthorized, "invalid_api_key", "This API key is unknown or revoked.");
    request_.account = *account;
    if (route_->options.access == Access::admin && !request_.admin) {
      return fail(Fault::forbidden, "admin_key_required", "Only the admin key reaches this route.");
    }
    return {};
  }

  Result<> check_size(std::int64_t bytes) const {
    const RouteOptions& options = route_->options;
    if (bytes <= options.max_body_bytes) return {};
    return fail(Fault::too_large, "request_too_large",
                options.too_large.empty() ? fmt::format("This request's body can be at most {}.",
                                                        format_bytes(options.max_body_bytes))
                                          : std::string(options.too_large));
  }

  Result<> take(std::string_view piece) {
    received_bytes_ += std::ssize(piece);
    TRY(check_size(received_bytes_));
    if (upload_) return upload_->receive(piece);
    TRY(usage_->hold_body(received_bytes_, workload()));
    request_.body += piece;
    return {};
  }

  std::optional<Response> refusal_of(const Result<>& outcome) {
    if (outcome) return std::nullopt;
    return conclude(Failure(outcome.error()));
  }

  Response conclude(Result<Response> outcome) {
    drop_body();
    if (outcome && !is_probe()) outcome = count_against_share(*std::move(outcome));
    if (!outcome) {
      stream_ = nullptr;
      first_piece_.reset();
    }
    Response response = outcome ? std::move(*outcome) : error_response(outcome.error());
    if (!outcome && outcome.error().code == "method_not_allowed") {
      response.status = 405;
      response.headers.emplace_back("Allow", allowed_methods_);
    }
    response.headers.emplace_back("x-request-id", id_);
    log_and_count(response.status, outcome ? nullptr : &outcome.error());
    return response;
  }

  // This object lives until the client has read the response, which may take long.
  void drop_body() {
    upload_.reset();
    std::string().swap(request_.body);
    if (usage_) usage_->release_body();
  }

  // A stream's first piece is made now, while a failure can still be answered with an error.
  Result<Response> count_against_share(Response response) {
    if (!response.stream) {
      TRY(usage_->begin_reply(std::ssize(response.body)));
      return response;
    }
    stream_ = std::exchange(response.stream, [this] { return next_piece(); });
    stream_state_bytes_ = response.stream_state_bytes;
    first_piece_ = TRY(stream_());
    TRY(usage_->begin_reply(stream_state_bytes_ + std::ssize(*first_piece_)));
    return response;
  }

  Result<std::string> next_piece() {
    if (first_piece_) return *std::exchange(first_piece_, std::nullopt);
    Result<std::string> piece = stream_().and_then([this](std::string made) -> Result<std::string> {
      TRY(usage_->continue_reply(stream_state_bytes_ + std::ssize(made)));
      return made;
    });
    if (!piece) log::warn("response cut short", {{"request_id", id_}, {"cause", piece.error().message}});
    return piece;
  }

  // A refusal's message may quote the request, so only the messages of our own failures are logged.
  void log_and_count(int status, const Error* error) const {
    const auto took = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - began_);
    gateway_.metrics_.record(route_ != nullptr ? route_->method : "",
                             route_ != nullptr ? route_->pattern : "", status, took);
    const PublicIds& ids = request_.context.vault.ids();
    const bool our_failure = error != nullptr && status >= 500;
    const bool routine = route_ != nullptr && route_->options.access == Access::anyone;
    const auto write = our_failure ? log::error : routine ? log::debug : log::info;
    write("request",
          {{"request_id", id_},
           {"method", excerpt(request_.head.method, 16)},
           {"path", excerpt(request_.head.path)},
           {"status", status},
           {"seconds", seconds(took)},
           {"account", request_.account != 0 ? Json(ids.encode(IdKind::account, request_.account)) : Json()},
           {"error", error == nullptr ? Json() : Json(our_failure ? error->message : error->code)}});
  }

  Gateway& gateway_;
  Request request_;
  const std::string id_ = "req_" + to_hex(random_bytes(12));
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  const Route* route_ = nullptr;
  std::string allowed_methods_;                // when the path has routes and the method none
  std::optional<AccountShares::Usage> usage_;  // once the account is known
  std::unique_ptr<Upload> upload_;
  std::int64_t received_bytes_ = 0;

  std::function<Result<std::string>()> stream_;  // the handler's
  std::int64_t stream_state_bytes_ = 0;
  std::optional<std::string> first_piece_;  // until it is sent
};

Gateway::Gateway(const service::Instance& instance)
    : instance_(instance),
      admin_key_hash_(sha256(instance.admin_key())),

      router_(resource_routes()) {
  add_monitoring_routes(router_, instance_, metrics_);
}

std::unique_ptr<http::Responder> Gateway::responder_for(http::RequestHead head) {
  return std::make_unique<Responder>(*this, std::move(head));
}

}  // namespace otium::api
