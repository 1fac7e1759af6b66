#pragma once

#include <memory>
#include <string>

#include "api/account_shares.h"
#include "api/metrics.h"
#include "api/router.h"
#include "http/server.h"
#include "service/host/instance.h"

namespace otium::api {

// Every request passes through here. It gets an id, a route, an account and that account's share of the
// server, and is logged and counted. Safe to use from any thread. It must outlive the HTTP server.
class Gateway {
 public:
  explicit Gateway(const service::Instance& instance);

  std::unique_ptr<http::Responder> responder_for(http::RequestHead head);

 private:
  class Responder;

  const service::Instance& instance_;
  const std::string admin_key_hash_;
  RequestMetrics metrics_;
  Router router_;
  AccountShares shares_;
};

}  // namespace otium::api
