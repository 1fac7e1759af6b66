#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace otium {

// A 256-bit secret. Safe to use from any thread.
class Key {
 public:
  static Key generate();
  static std::optional<Key> from_bytes(std::string_view bytes);
  std::string_view bytes() const;

  // An independent key for one purpose.
  Key derive(std::string_view purpose) const;

  // XChaCha20-Poly1305. `place` is the id of the row that will hold the result. It is authenticated, so a
  // sealed value that is copied to another row cannot be opened.
  std::string seal(std::string_view plain, std::int64_t place) const;
  std::optional<std::string> open(std::string_view sealed, std::int64_t place) const;

  // A hash that tells nothing about `text` without the key, for finding sealed values.
  std::int64_t blind(std::string_view text) const;

 private:
  std::array<unsigned char, 32> bytes_{};
};

std::string random_bytes(std::size_t count);
std::string sha256(std::string_view data);
std::string hmac_sha256(std::string_view key, std::string_view data);
bool equal_in_constant_time(std::string_view left, std::string_view right);

// 128 bits of BLAKE2b: short, quicker than SHA-256, and never the same for two texts in practice.
using Digest = std::array<char, 16>;
Digest digest_of(std::string_view data);

// A quick hash that is the same in every process and release. `seed` chains one into the next.
std::uint64_t stable_hash(std::string_view data, std::uint64_t seed = 0);

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace otium
