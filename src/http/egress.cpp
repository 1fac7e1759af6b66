#include "http/egress.h"

#include <arpa/inet.h>

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "base/text.h"
#include "http/transfer.h"

namespace otium::http {
namespace {

constexpr std::size_t max_url_bytes = 2048;

std::vector<AddressRange> parse_ranges(const std::vector<std::string>& texts) {
  std::vector<AddressRange> ranges;
  for (const auto& text : texts) {
    if (const auto range = AddressRange::parse(text)) ranges.push_back(*range);
  }
  return ranges;
}

bool is_within(std::span<const AddressRange> ranges, const Address& address) {
  return std::ranges::any_of(ranges, [&](const AddressRange& range) { return range.contains(address); });
}

Address mapped_ipv4(const std::uint8_t* four_bytes) {
  Address address;
  address.bytes[10] = address.bytes[11] = 0xff;
  std::copy_n(four_bytes, 4, &address.bytes[12]);
  return address;
}

bool is_ipv4(const Address& address) { return address.bytes == mapped_ipv4(&address.bytes[12]).bytes; }

// Where a packet for `address` ends up.
Address destination_of(const Address& address) {
  static const auto nat64 = parse_ranges({"64:ff9b::/96"});
  static const auto six_to_four = parse_ranges({"2002::/16"});
  if (is_within(nat64, address)) return mapped_ipv4(&address.bytes[12]);
  if (is_within(six_to_four, address)) return mapped_ipv4(&address.bytes[2]);
  return address;
}

bool is_public(const Address& address) {
  // What IANA's special-purpose registries mark as not globally reachable, and multicast.
  static const auto special = parse_ranges(
      {"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
       "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
       "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "3fff::/20"});
  static const auto global_unicast = parse_ranges({"2000::/3"});
  return (is_ipv4(address) || is_within(global_unicast, address)) && !is_within(special, address);
}

std::optional<std::string> url_part(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, 0) != CURLUE_OK) return std::nullopt;
  return std::unique_ptr<char, ReleaseWith<curl_free>>(text).get();
}

// libcurl has already turned spellings such as 0x7f.1 into dotted ones.
std::optional<Address> literal_address(std::string_view host) {
  if (host == "localhost" || host.ends_with(".localhost")) return Address::parse("127.0.0.1");
  return Address::parse(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  const std::string terminated(text);
  Address address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  if (inet_pton(AF_INET, terminated.c_str(), address.bytes.data()) == 1)
    return mapped_ipv4(address.bytes.data());
  return std::nullopt;
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return is_ipv4(*this) ? inet_ntop(AF_INET, &bytes[12], buffer.data(), buffer.size())
                        : inet_ntop(AF_INET6, bytes.data(), buffer.data(), buffer.size());
}

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  const auto slash = text.find('/');
  const auto first = Address::parse(text.substr(0, slash));
  if (!first) return std::nullopt;
  if (slash == std::string_view::npos) return AddressRange{*first};

  const int width = !text.contains(':') ? 32 : 128;
  const auto bits = parse_integer(text.substr(slash + 1));
  if (!bits || *bits < 0 || *bits > width) return std::nullopt;
  return AddressRange{*first, 128 - width + static_cast<int>(*bits)};
}

bool AddressRange::contains(const Address& address) const {
  const auto whole_bytes = static_cast<std::size_t>(prefix_bits / 8);
  const int odd_bits = prefix_bits % 8;
  return std::equal(first.bytes.begin(), first.bytes.begin() + whole_bytes, address.bytes.begin()) &&
         (odd_bits == 0 || (first.bytes[whole_bytes] ^ address.bytes[whole_bytes]) >> (8 - odd_bits) == 0);
}

Egress::Egress(const std::vector<std::string>& allow) : allowed_(parse_ranges(allow)) {}

bool Egress::permits(const Address& address) const {
  const Address destination = destination_of(address);
  return is_public(destination) || is_within(allowed_, destination);
}

Result<> Egress::check_url(std::string_view url) const {
  const auto refuse = [](std::string_view why) {
    return fail(Fault::invalid, "invalid_url", fmt::format("The URL {}.", why), "url");
  };
  if (url.size() > max_url_bytes) return refuse(fmt::format("is longer than {} bytes", max_url_bytes));
  const auto origin = to_lower(origin_of(url));
  if (!origin.starts_with("http://") && !origin.starts_with("https://")) {
    return refuse("must start with http:// or https://");
  }
  if (origin.ends_with("//")) return refuse("has no host");
  if (origin.contains('@')) return refuse("must not hold a user name or password");
  if (url.contains('\0')) return refuse("must not hold a null character");

  const std::unique_ptr<CURLU, ReleaseWith<curl_url_cleanup>> parsed(curl_url());
  const CURLUcode result = curl_url_set(parsed.get(), CURLUPART_URL, std::string(url).c_str(), 0);
  if (result != CURLUE_OK)
    return refuse(fmt::format("is malformed: {}", to_lower(curl_url_strerror(result))));

  const auto address = literal_address(to_lower(url_part(parsed.get(), CURLUPART_HOST).value_or("")));
  if (address && !permits(*address)) {
    return fail(Fault::invalid, "url_not_allowed",
                fmt::format("{} is not a public address. The operator can list it under egress.allow.",
                            address->text()),
                "url");
  }
  return {};
}

}  // namespace otium::http
