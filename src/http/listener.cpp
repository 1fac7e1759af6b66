#include "http/listener.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::http {
namespace {

Failure cannot_listen(std::string_view address, std::string_view cause) {
  return fail(Fault::invalid, "cannot_listen", fmt::format("cannot listen on {}: {}", address, cause));
}

std::string bound_port(int socket) {
  sockaddr_storage storage{};
  auto* bound = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXSERV> port{};
  getsockname(socket, bound, &size);
  getnameinfo(bound, size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  return port.data();
}

}  // namespace

Result<Listener> listen_on(std::string_view address) {
  const std::size_t colon = address.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_integer(address.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535 || colon == 0) {
    return cannot_listen(address, "write HOST:PORT, such as 127.0.0.1:8420");
  }
  const std::string_view host = address.substr(0, colon);
  const std::string bare_host(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);

  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int status = getaddrinfo(bare_host.c_str(), std::to_string(*port).c_str(), &hints, &found);
  if (status != 0) return cannot_listen(address, gai_strerror(status));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);

  const int socket = ::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const int on = 1;
  if (socket < 0 || setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(socket, found->ai_addr, found->ai_addrlen) != 0 || listen(socket, SOMAXCONN) != 0) {
    const std::string cause = std::generic_category().message(errno);
    if (socket >= 0) close(socket);
    return cannot_listen(address, cause);
  }
  return Listener{socket, fmt::format("{}:{}", host, bound_port(socket))};
}

}  // namespace otium::http
