#include "http/signature.h"

#include <gmock/gmock.h>

#include "base/crypto.h"

namespace otium::http {
namespace {

using testing::IsSupersetOf;
using testing::Pair;

// The expected signature is from Python's hmac module.
TEST(Signature, CoversTheIdTheTimeAndTheBody) {
  const Call call =
      signed_call("https://example.com/hook", "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=", "evt_1",
                  R"({"n":1})", Instant(1'700'000'000s));
  EXPECT_TRUE(call.guarded);
  EXPECT_THAT(call.headers,
              IsSupersetOf({Pair("webhook-id", "evt_1"), Pair("webhook-timestamp", "1700000000"),
                            Pair("webhook-signature", "v1,WVLdswqkq2p918zkYJlIa1n8CYRCgvjEREJ5u127JgI=")}));
}

TEST(Signature, SecretsAreFreshAndInTheStandardForm) {
  const auto secret = generate_signing_secret();
  ASSERT_TRUE(secret.starts_with("whsec_"));
  EXPECT_EQ(from_base64(secret.substr(6)).value().size(), 32U);
  EXPECT_NE(secret, generate_signing_secret());
}

}  // namespace
}  // namespace otium::http
