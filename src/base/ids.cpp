#include "base/ids.h"

#include <array>
#include <charconv>
#include <utility>

#include <fmt/core.h>

namespace otium {
namespace {

constexpr int feistel_rounds = 4;
constexpr std::size_t id_digits = 16;

std::string_view prefix_of(IdKind kind) {
  constexpr std::array prefixes{"acct_", "key_", "asset_", "batch_", "batch_req_", "del_", "evt_",
                                "file-", "led_", "run_",   "rs_",    "tool_",      "wh_"};
  return prefixes.at(static_cast<std::size_t>(kind));
}

}  // namespace

std::uint32_t PublicIds::scramble(IdKind kind, int round, std::uint32_t half) const {
  const std::array<char, 6> block{static_cast<char>(kind),       static_cast<char>(round),
                                  static_cast<char>(half),       static_cast<char>(half >> 8),
                                  static_cast<char>(half >> 16), static_cast<char>(half >> 24)};
  return static_cast<std::uint32_t>(key_.blind({block.data(), block.size()}));
}

std::string PublicIds::encode(IdKind kind, Id id) const {
  auto high = static_cast<std::uint32_t>(id >> 32);
  auto low = static_cast<std::uint32_t>(id);
  for (int round = 0; round < feistel_rounds; ++round) {
    high = std::exchange(low, high ^ scramble(kind, round, low));
  }
  return fmt::format("{}{:08x}{:08x}", prefix_of(kind), high, low);
}

std::optional<Id> PublicIds::decode(IdKind kind, std::string_view text) const {
  if (!text.starts_with(prefix_of(kind))) return std::nullopt;
  text.remove_prefix(prefix_of(kind).size());
  std::uint64_t bits = 0;
  if (text.size() != id_digits || std::from_chars(text.begin(), text.end(), bits, 16).ptr != text.end()) {
    return std::nullopt;
  }
  auto high = static_cast<std::uint32_t>(bits >> 32);
  auto low = static_cast<std::uint32_t>(bits);
  for (int round = feistel_rounds - 1; round >= 0; --round) {
    low = std::exchange(high, low ^ scramble(kind, round, high));
  }
  // Real keys are small, and a made-up id almost always decodes to a huge one. Refusing that here keeps
  // arithmetic on keys from overflowing.
  if (high >= 256) return std::nullopt;
  return Id{high} << 32 | low;
}

}  // namespace otium
