#include "capacity/price_history.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

namespace otium::capacity {
namespace {

constexpr Duration remembered_span = 7 * 24h;
constexpr std::size_t max_remembered_changes = 2048;

}  // namespace

bool PriceHistory::record(Instant now, Money price) {
  if (!changes_.empty() && changes_.back().price == price) return false;
  // A clock that has jumped back must not reorder them.
  changes_.push_back({changes_.empty() ? now : std::max(now, changes_.back().at + 1us), price});
  while (changes_.size() > max_remembered_changes ||
         (changes_.size() > 1 && changes_[1].at < now - remembered_span)) {
    changes_.pop_front();
  }
  return true;
}

std::optional<Money> PriceHistory::quantile(double share, Instant now) const {
  std::vector<std::pair<Money, Duration>> spells;
  Duration total{};
  Instant end = now;
  for (const Change& change : std::views::reverse(changes_)) {
    const Instant begin = std::max(change.at, now - remembered_span);
    total += spells.emplace_back(change.price, std::max<Duration>(end - begin, 0s)).second;
    end = begin;
  }
  std::ranges::sort(spells);

  Duration covered{};
  for (const auto& [price, length] : spells) {
    covered += length;
    if (covered >= total * std::min(share, 1.0)) return price;
  }
  return std::nullopt;
}

}  // namespace otium::capacity
