#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/request.h"
#include "api/response.h"
#include "api/workload.h"

namespace otium::api {

enum class Access : std::uint8_t { anyone, account, admin };

struct RouteOptions {
  Access access = Access::account;
  std::int64_t max_body_bytes = 1 << 20;
  // The message for a larger body, where users know the limit by what the body carries, and not by its size.
  std::string_view too_large = {};
  Workload workload = Workload::light;
  std::string_view heavy_with = {};  // a query parameter that makes a light request heavy
};

inline constexpr RouteOptions heavy_route{.workload = Workload::heavy};

// Takes a body piece by piece, for a route whose bodies are too large to hold in memory.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual Result<> receive(std::string_view piece) = 0;
  virtual Result<Response> finish() = 0;
};

// Handlers run on worker threads and may block. A failure is sent as `error_response` writes it.
using Handler = std::function<Result<Response>(const Request&)>;
using UploadHandler = std::function<Result<std::unique_ptr<Upload>>(const Request&)>;

struct Route {
  std::string method;
  std::string pattern;
  RouteOptions options;
  Handler handler;  // a route has either this or `upload`
  UploadHandler upload;
};

// The table of routes. In a pattern, {name} stands for one segment of the path; where two patterns fit, fixed
// text wins. A GET route answers HEAD too.
class Router {
 public:
  struct Match {
    const Route* route = nullptr;
    http::Headers parameters;
    std::string allowed_methods;  // when the path is known and the method is not
  };

  void add(std::string method, std::string pattern, Handler handler, RouteOptions options = {});
  void add_upload(std::string pattern, UploadHandler handler, RouteOptions options);

  // Answers, with no key, every GET outside /v1 that no route takes. The path is `request.head.path`.
  void set_fallback(Handler handler);

  Match find(std::string_view method, std::string_view path) const;
  const std::vector<Route>& routes() const { return routes_; }

 private:
  std::vector<Route> routes_;
  Route fallback_;
};

}  // namespace otium::api
