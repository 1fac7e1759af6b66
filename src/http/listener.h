#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace otium::http {

struct Listener {
  int socket = -1;      // the caller's to close
  std::string address;  // with the real port
};

// `address` is HOST:PORT, with an IPv6 host in brackets.
Result<Listener> listen_on(std::string_view address);

}  // namespace otium::http
