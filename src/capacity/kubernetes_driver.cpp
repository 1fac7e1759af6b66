#include <cstdlib>

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "capacity/driver.h"
#include "http/client.h"

namespace otium::capacity {
namespace {

constexpr std::string_view service_account = "/var/run/secrets/kubernetes.io/serviceaccount";

Failure cannot_scale(std::string_view why) {
  return fail(Fault::unavailable, "kubernetes_failed",
              fmt::format("the Deployment cannot be scaled: {}", why));
}

// Without `server`, the cluster that this pod runs in, as its service account.
config::Kubernetes with_pod_defaults(config::Kubernetes settings) {
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (!settings.server.empty() || host == nullptr || port == nullptr) return settings;
  const bool is_ipv6 = std::string_view(host).contains(':');
  settings.server =
      is_ipv6 ? fmt::format("https://[{}]:{}", host, port) : fmt::format("https://{}:{}", host, port);
  if (settings.token_file.empty()) settings.token_file = fmt::format("{}/token", service_account);
  if (settings.ca_file.empty()) settings.ca_file = fmt::format("{}/ca.crt", service_account);
  return settings;
}

std::string_view meaning_of(int status) {
  switch (status) {
    case 401: return "Kubernetes refuses the token";
    case 403: return "the service account may not patch deployments/scale";
    case 404: return "there is none of that name in the namespace";
    default: return "Kubernetes failed the request";
  }
}

class KubernetesDriver final : public Driver {
 public:
  explicit KubernetesDriver(const config::Kubernetes& settings) : settings_(with_pod_defaults(settings)) {
    while (settings_.server.ends_with('/')) settings_.server.pop_back();
  }

  Result<> start(const std::stop_token& stop) override { return check(TRY(scale(settings_.replicas, stop))); }

  Result<> stop(const std::stop_token& stop) override {
    const http::Reply reply = TRY(scale(0, stop));
    return reply.status == 404 ? Result<>() : check(reply);
  }

 private:
  static Result<> check(const http::Reply& reply) {
    if (reply.succeeded()) return {};
    if (reply.trouble != http::Reply::Trouble::none) return cannot_scale(reply.cause);
    return cannot_scale(fmt::format("{} (HTTP {})", meaning_of(reply.status), reply.status));
  }

  Result<http::Reply> scale(int replicas, const std::stop_token& stop) const {
    if (settings_.server.empty()) return cannot_scale("outside a pod, `kubernetes.server` must be set");
    http::Call call{.method = "PATCH",
                    .url = fmt::format("{}/apis/apps/v1/namespaces/{}/deployments/{}/scale", settings_.server,
                                       http::url_encode(settings_.namespace_name),
                                       http::url_encode(settings_.deployment)),
                    .headers = {{"Content-Type", "application/merge-patch+json"}},
                    .body = fmt::format(R"({{"spec":{{"replicas":{}}}}})", replicas),
                    .timeout = 30s};
    if (!settings_.token_file.empty()) {
      const std::string token = TRY(read_whole_file(settings_.token_file));  // each time, as it is rotated
      call.headers.emplace_back("Authorization", fmt::format("Bearer {}", trim(token)));
    }
    http::Client client(
        {.ca_file = settings_.ca_file, .is_cancelled = [&] { return stop.stop_requested(); }});
    return client.send(call);
  }

  config::Kubernetes settings_;
};

}  // namespace

std::unique_ptr<Driver> make_kubernetes_driver(const config::Kubernetes& settings) {
  return std::make_unique<KubernetesDriver>(settings);
}

}  // namespace otium::capacity
