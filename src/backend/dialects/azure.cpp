#include <fmt/core.h>

#include "backend/dialects/openai.h"
#include "backend/dialects/table.h"
#include "backend/urls.h"
#include "http/client.h"

namespace otium::backend {
namespace {

// Azure has two sets of routes. The newer is OpenAI's under /openai/v1, with the deployment as the model. The
// older needs `?api-version=`, and has the deployment in the path of a model call.
struct AzureUrl : UrlParts {
  explicit AzureUrl(std::string_view url) : UrlParts(split_url(url)) {}

  bool names_deployment() const { return path.contains("/deployments/"); }
  bool is_resource() const { return path.empty() || path.ends_with("/openai"); }
  bool is_dated() const { return query.contains("api-version="); }

  // What stands in place of /v1.
  std::string api_path() const {
    if (names_deployment()) return std::string(path.substr(0, path.find("/deployments/")));
    if (!is_resource()) return std::string(path);
    return std::string(path.empty() ? "/openai" : path).append(is_dated() ? "" : "/v1");
  }
};

class AzureDialect final : public OpenAiDialect {
 public:
  std::string_view name() const override { return "azure"; }
  bool recognises(std::string_view url) const override {
    const std::string_view host = split_url(url).host;
    return host.ends_with(".openai.azure.com") || host.ends_with(".cognitiveservices.azure.com") ||
           host.ends_with(".services.ai.azure.com");
  }

  bool supports_flex() const override { return false; }

  http::Call make_request(const Server& server, std::string_view method,
                          std::string_view path) const override {
    const AzureUrl base(server.url);
    http::Call call = OpenAiDialect::make_request(server, method, path);
    call.url = url_at(base, base.api_path().append(without_version(path)));
    if (!server.api_key.empty()) call.headers = {{"api-key", std::string(server.api_key)}};
    return call;
  }

 private:
  // A dated version of the API refuses fields that are newer than it.
  bool takes_cache_key(const Server& server) const override { return !AzureUrl(server.url).is_dated(); }

  std::optional<std::string> model_url(const Target& target) const override {
    const AzureUrl base(target.server.url);
    const std::string_view route = without_version(plan::path_of(target.endpoint));
    if (target.endpoint == plan::Endpoint::responses) return std::nullopt;
    if (base.names_deployment()) return url_at(base, std::string(base.path).append(route));
    if (!base.is_resource() || !base.is_dated()) return std::nullopt;
    return url_at(base,
                  fmt::format("{}/deployments/{}{}", base.api_path(), http::url_encode(target.model), route));
  }
};

}  // namespace

const Dialect& azure_dialect() {
  static constexpr AzureDialect dialect;
  return dialect;
}

}  // namespace otium::backend
