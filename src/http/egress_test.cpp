#include "http/egress.h"

#include <gtest/gtest.h>

namespace otium::http {
namespace {

bool permits(const std::vector<std::string>& allow, std::string_view address) {
  return Egress(allow).permits(Address::parse(address).value());
}

std::string verdict_on(std::string_view url, const std::vector<std::string>& allow = {}) {
  const auto result = Egress(allow).check_url(url);
  return result ? "ok" : result.error().code;
}

TEST(Egress, PermitsPublicAddresses) {
  for (const auto* address : {"8.8.8.8", "172.15.255.255", "172.32.0.0", "100.128.0.1", "2606:4700::1111",
                              "::ffff:8.8.8.8", "64:ff9b::808:808", "2002:808:808::1"}) {
    EXPECT_TRUE(permits({}, address)) << address;
  }
}

TEST(Egress, RefusesPrivateAddressesInEveryForm) {
  for (const auto* address : {"0.0.0.0",
                              "10.1.2.3",
                              "100.64.0.1",
                              "127.0.0.1",
                              "169.254.169.254",
                              "172.16.0.1",
                              "172.31.255.255",
                              "192.168.1.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "::10.0.0.1",
                              "::ffff:127.0.0.1",
                              "64:ff9b::a9fe:a9fe",
                              "64:ff9b:1::1",
                              "2002:7f00:1::1",
                              "2001::1",
                              "fd00:ec2::254",
                              "fe80::1",
                              "ff02::1"}) {
    EXPECT_FALSE(permits({}, address)) << address;
  }
}

TEST(Egress, PermitsOnlyTheListedRanges) {
  const std::vector<std::string> allow = {"10.8.0.0/13", "127.0.0.1", "fd00::/8", "nonsense"};
  for (const auto* address : {"10.8.0.0", "10.15.255.255", "::ffff:10.9.0.1", "127.0.0.1", "fd12::1"}) {
    EXPECT_TRUE(permits(allow, address)) << address;
  }
  for (const auto* address : {"10.7.255.255", "10.16.0.0", "127.0.0.2", "::1", "fc00::1"}) {
    EXPECT_FALSE(permits(allow, address)) << address;
  }
  EXPECT_FALSE(permits({"0.0.0.0/0"}, "::1"));
}

TEST(AddressRange, RefusesWhatIsNoRange) {
  for (const auto* text : {"", "10.0.0", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/-1", "::/129", "host/8"}) {
    EXPECT_FALSE(AddressRange::parse(text)) << text;
  }
}

TEST(Egress, ChecksTheFormOfAUrl) {
  EXPECT_EQ(verdict_on("HTTPS://hooks.example.com:8443/a?b=c@d"), "ok");
  for (const auto* url : {"", "example.com", "file:///etc/hosts", "http://", "http:///path", "http://a b/",
                          "http://user:secret@example.com/", "http://example.com/\r\nX: y"}) {
    EXPECT_EQ(verdict_on(url), "invalid_url") << url;
  }
}

TEST(Egress, JudgesAnAddressInAUrlHoweverItIsSpelt) {
  for (const auto* url : {"http://127.0.0.1/", "http://2130706433/", "http://0x7f.1/", "http://LocalHost:80",
                          "http://[::ffff:7f00:1]/"}) {
    EXPECT_EQ(verdict_on(url), "url_not_allowed") << url;
    EXPECT_EQ(verdict_on(url, {"127.0.0.0/8"}), "ok") << url;
  }
}

}  // namespace
}  // namespace otium::http
