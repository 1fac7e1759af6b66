#include "tables/sample.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"

namespace otium::tables {
namespace {

// Users have paid for the rows that this chose, so it must never change.
std::uint64_t draw_lot(std::int64_t seed, std::string_view id) {
  std::uint64_t lot = 0;
  for (const char byte : digest_of(fmt::format("{} {}", seed, id)))
    lot = lot << 8 | static_cast<unsigned char>(byte);
  return lot;
}

}  // namespace

void Sampler::add(std::string_view id, std::string_view group) {
  tickets_.push_back({.group = stable_hash(trim(group)),
                      .lot = draw_lot(seed_, id),
                      .row = static_cast<std::uint32_t>(tickets_.size())});
}

std::vector<bool> Sampler::choose(std::int64_t size) && {
  std::ranges::sort(tickets_, {}, [](const Ticket& one) { return std::tuple(one.group, one.lot, one.row); });
  for (std::size_t index = 1; index < tickets_.size(); ++index) {
    const Ticket& before = tickets_[index - 1];
    if (tickets_[index].group == before.group) tickets_[index].turn = before.turn + 1;
  }
  const auto end = tickets_.begin() + std::min<std::int64_t>(size, std::ssize(tickets_));
  std::ranges::nth_element(tickets_, end, {},
                           [](const Ticket& one) { return std::tuple(one.turn, one.lot, one.row); });
  std::vector<bool> chosen(tickets_.size());
  std::for_each(tickets_.begin(), end, [&](const Ticket& ticket) { chosen[ticket.row] = true; });
  return chosen;
}

Failure no_values_under(std::string_view column) {
  return fail(Fault::invalid, "invalid_table",
              fmt::format("no item has a value under \"{}\", which --stratify needs", column));
}

}  // namespace otium::tables
