#include "capacity/health.h"

#include <string>

#include "http/client.h"

namespace otium::capacity {

Result<> check_health(const config::Pool& pool, const std::stop_token& stop, Duration patience) {
  if (pool.is_simulated()) return {};
  http::Client client({.is_cancelled = [&] { return stop.stop_requested(); }});
  std::string cause;
  for (std::size_t server = 0; server < pool.urls.size(); ++server) {
    http::Call call = pool.dialect->make_health_check(pool.server(server));
    call.timeout = patience;
    const http::Reply reply = client.send(call);
    const auto fault = pool.dialect->read_health(reply);
    if (!fault) return {};
    if (reply.status == 401) return fail(Fault::unavailable, std::string(key_refused), *fault);
    cause = *fault;
  }
  return fail(Fault::unavailable, "unhealthy", cause);
}

}  // namespace otium::capacity
