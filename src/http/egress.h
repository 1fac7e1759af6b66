#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Which addresses a URL chosen by a user may reach. Nothing here resolves a name or connects.
namespace otium::http {

// IPv6, with IPv4 in its mapped form (::ffff:a.b.c.d).
struct Address {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Address> parse(std::string_view text);
  std::string text() const;
};

struct AddressRange {
  Address first;
  int prefix_bits = 128;

  static std::optional<AddressRange> parse(std::string_view text);  // "10.0.0.0/8", "fd00::/8" or "127.0.0.1"
  bool contains(const Address& address) const;
};

// Public addresses, and the private, loopback and link-local ones that the operator lists.
class Egress {
 public:
  // An entry that is no address or range allows nothing.
  explicit Egress(const std::vector<std::string>& allow);

  // An IPv6 address that carries an IPv4 one (mapped, NAT64, 6to4) is judged as that.
  bool permits(const Address& address) const;

  // For when a URL is registered: `invalid_url` unless it is http or https with a host and no credentials,
  // `url_not_allowed` when its host is an address that is not permitted. A name is judged on each connection.
  Result<> check_url(std::string_view url) const;

 private:
  std::vector<AddressRange> allowed_;
};

}  // namespace otium::http
