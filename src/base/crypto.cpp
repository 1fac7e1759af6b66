#include "base/crypto.h"

#include <bit>
#include <cstring>

#include <sodium.h>

namespace otium {
namespace {

static_assert(std::endian::native == std::endian::little, "stored hashes and seals are little-endian");

constexpr std::size_t nonce_bytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t seal_overhead = nonce_bytes + crypto_aead_xchacha20poly1305_ietf_ABYTES;
using Nonce = std::array<unsigned char, nonce_bytes>;

bool initialize_sodium() noexcept { return sodium_init() >= 0; }
[[maybe_unused]] const bool sodium_is_ready = initialize_sodium();

const unsigned char* raw(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* writable(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
auto bytes_of(std::int64_t number) { return std::bit_cast<std::array<unsigned char, 8>>(number); }

// Each thread counts up from a random 192-bit start, which is as unique as drawing each and saves a system
// call.
const Nonce& next_nonce() {
  thread_local Nonce nonce = [] {
    Nonce start{};
    randombytes_buf(start.data(), start.size());
    return start;
  }();
  sodium_increment(nonce.data(), nonce.size());
  return nonce;
}

std::uint64_t siphash(std::string_view data, const unsigned char* key) {
  std::array<unsigned char, crypto_shorthash_BYTES> hash{};
  crypto_shorthash(hash.data(), raw(data), data.size(), key);
  return std::bit_cast<std::uint64_t>(hash);
}

}  // namespace

Key Key::generate() {
  Key key;
  randombytes_buf(key.bytes_.data(), key.bytes_.size());
  return key;
}

std::optional<Key> Key::from_bytes(std::string_view bytes) {
  Key key;
  if (bytes.size() != key.bytes_.size()) return std::nullopt;
  std::memcpy(key.bytes_.data(), bytes.data(), bytes.size());
  return key;
}

std::string_view Key::bytes() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

Key Key::derive(std::string_view purpose) const {
  Key key;
  crypto_generichash(key.bytes_.data(), key.bytes_.size(), raw(purpose), purpose.size(), bytes_.data(),
                     bytes_.size());
  return key;
}

std::string Key::seal(std::string_view plain, std::int64_t place) const {
  std::string sealed(plain.size() + seal_overhead, '\0');
  std::memcpy(sealed.data(), next_nonce().data(), nonce_bytes);
  crypto_aead_xchacha20poly1305_ietf_encrypt(writable(sealed) + nonce_bytes, nullptr, raw(plain),
                                             plain.size(), bytes_of(place).data(), sizeof place, nullptr,
                                             raw(sealed), bytes_.data());
  return sealed;
}

std::optional<std::string> Key::open(std::string_view sealed, std::int64_t place) const {
  if (sealed.size() < seal_overhead) return std::nullopt;
  std::string plain(sealed.size() - seal_overhead, '\0');
  const int status = crypto_aead_xchacha20poly1305_ietf_decrypt(
      writable(plain), nullptr, nullptr, raw(sealed) + nonce_bytes, sealed.size() - nonce_bytes,
      bytes_of(place).data(), sizeof place, raw(sealed), bytes_.data());
  if (status != 0) return std::nullopt;
  return plain;
}

std::int64_t Key::blind(std::string_view text) const {
  return static_cast<std::int64_t>(siphash(text, bytes_.data()));
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

std::string sha256(std::string_view data) {
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(writable(hash), raw(data), data.size());
  return hash;
}

std::string hmac_sha256(std::string_view key, std::string_view data) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, raw(key), key.size());
  crypto_auth_hmacsha256_update(&state, raw(data), data.size());
  std::string code(crypto_auth_hmacsha256_BYTES, '\0');
  crypto_auth_hmacsha256_final(&state, writable(code));
  return code;
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  return left.size() == right.size() && sodium_memcmp(left.data(), right.data(), left.size()) == 0;
}

Digest digest_of(std::string_view data) {
  Digest digest{};
  crypto_generichash(reinterpret_cast<unsigned char*>(digest.data()), digest.size(), raw(data), data.size(),
                     nullptr, 0);
  return digest;
}

std::uint64_t stable_hash(std::string_view data, std::uint64_t seed) {
  std::array<unsigned char, crypto_shorthash_KEYBYTES> key{};
  std::memcpy(key.data(), &seed, sizeof seed);
  return siphash(data, key.data());
}

std::string to_hex(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  sodium_bin2hex(text.data(), text.size() + 1, raw(bytes), bytes.size());
  return text;
}

std::string to_base64(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL) - 1, '\0');
  sodium_bin2base64(text.data(), text.size() + 1, raw(bytes), bytes.size(), sodium_base64_VARIANT_ORIGINAL);
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t length = 0;
  if (sodium_base642bin(writable(bytes), bytes.size(), text.data(), text.size(), " \r\n", &length, nullptr,
                        sodium_base64_VARIANT_ORIGINAL) != 0) {
    return std::nullopt;
  }
  bytes.resize(length);
  return bytes;
}

}  // namespace otium
