#include "plan/lists/reduction.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/crypto.h"
#include "plan/logic.h"

namespace otium::plan {
namespace {

constexpr std::size_t shortest_chunk(std::size_t chunk) { return chunk / 2 + 1; }

// What is parsed here was dumped here, perhaps inside one more list.
Json parse_own(std::string_view json) { return parse_json(json, 8 * max_json_depth).value_or(Json()); }

// The calls and the levels, when every chunk but a level's last has `usual` parts.
std::pair<std::int64_t, int> count_calls(std::size_t parts, std::size_t chunk, std::size_t usual) {
  std::int64_t calls = parts > 0 ? 1 : 0;
  int levels = 1;
  for (; parts > chunk; ++levels) {
    parts = 1 + (parts - chunk + usual - 1) / usual;
    calls += static_cast<std::int64_t>(parts);
  }
  return {calls, levels};
}

}  // namespace

// Null comes last, since it stands for the elements that have no key.
bool Reduction::KeyOrder::operator()(const Json& left, const Json& right) const {
  if (left.type() != right.type())
    return std::pair(left.is_null(), left.type()) < std::pair(right.is_null(), right.type());
  if (left.is_number()) return compare_numbers(left.digits(), right.digits()) < 0;
  return left.is_string() ? left.text() < right.text() : left.dump() < right.dump();
}

Reduction::Reduction(const List& list) : list_(list) {}

void Reduction::add(const Json& element, std::uint64_t mark) {
  static const Json no_key;
  Json scratch;
  const Json* key = list_.group_by ? expr::find_below(element, *list_.group_by, scratch) : nullptr;
  auto& group = *groups_.try_emplace(key ? *key : no_key).first;
  ++group.second.elements;
  group.second.waiting.push_back({mark, element.dump()});
  if (group.second.waiting.size() > list_.chunk) cut_chunk(group);
}

void Reduction::close() {
  for (auto& group : groups_) {
    if (!group.second.waiting.empty()) make_call(group, group.second.waiting.size());
    group.second.waiting.shrink_to_fit();
  }
}

// Of equal marks the last is taken, so that equal elements fill their chunks.
void Reduction::cut_chunk(Groups::value_type& group) {
  const std::vector<Part>& waiting = group.second.waiting;
  std::size_t length = list_.chunk;
  for (std::size_t shorter = length - 1; shorter >= shortest_chunk(list_.chunk); --shorter) {
    if (waiting[shorter - 1].mark > waiting[length - 1].mark) length = shorter;
  }
  make_call(group, length);
}

// An output by itself needs no call, and goes on to the next round as it is.
void Reduction::make_call(Groups::value_type& group, std::size_t parts) {
  auto& [key, state] = group;
  const std::span<Part> taken = std::span(state.waiting).first(parts);
  Part made{.mark = stable_hash("", taken.back().mark)};
  if (level_ > 0 && parts == 1) {
    made.json = std::move(taken.front().json);
  } else {
    std::string values;
    for (const Part& part : taken) (values += values.empty() ? '[' : ',') += part.json;
    due_.push_back({&key, values + ']'});
    made.call = calls_++;
  }
  state.made.push_back(std::move(made));
  state.waiting.erase(state.waiting.begin(), state.waiting.begin() + std::ssize(taken));
}

Json Reduction::next() {
  Json each;
  each.set("value", parse_own(due_.front().values)).set("key", *due_.front().key).set("level", level_);
  due_.pop_front();
  return each;
}

bool Reduction::can_halve(const Json& each) {
  return each["value"].elements().size() > (each["level"].integer() == 0 ? 1U : 2U);
}

void Reduction::halve(Groups::value_type& group, const Part& part, const Json::Array& values) {
  std::vector<Part>& waiting = group.second.waiting;
  for (const Json& value : values) waiting.push_back({part.mark + waiting.size(), value.dump()});
  make_call(group, (waiting.size() + 1) / 2);
  make_call(group, waiting.size());
}

bool Reduction::halve_large_calls(const std::function<Ending(int call)>& ending_of) {
  for (auto& group : groups_) {
    for (Part& part : std::exchange(group.second.made, {})) {
      const Json* each = part.call ? ending_of(*part.call).too_large : nullptr;
      if (each && can_halve(*each)) {
        halve(group, part, (*each)["value"].elements());
      } else {
        group.second.made.push_back(std::move(part));
      }
    }
  }
  return has_next();
}

bool Reduction::begin_round(const std::function<Ending(int call)>& ending_of) {
  if (halve_large_calls(ending_of)) return true;
  ++level_;
  for (auto& group : groups_) {
    for (Part& part : std::exchange(group.second.made, {})) {
      const Json* output = part.call ? ending_of(*part.call).output : nullptr;
      if (part.call && !output) continue;
      group.second.waiting.push_back({part.mark, output ? output->dump() : std::move(part.json)});
      if (group.second.waiting.size() > list_.chunk) cut_chunk(group);
    }
  }
  close();
  return has_next();
}

Json Reduction::result() const {
  Json::Array results;
  for (const auto& [key, group] : groups_) {
    Json output = group.made.empty() ? Json() : parse_own(group.made.front().json);
    if (!list_.group_by) return output;
    results.push_back(
        Json::object({{"key", key}, {"count", group.elements}}).set("output", std::move(output)));
  }
  return results;
}

std::size_t Reduction::most_calls(std::size_t length) const {
  const auto in_one_group = static_cast<std::size_t>(size_of_reduction(length, list_.chunk).most_calls);
  const std::size_t other_groups = std::max<std::size_t>(groups_.size(), 1) - 1;
  return std::max(in_one_group + other_groups, static_cast<std::size_t>(calls_));
}

ReductionSize size_of_reduction(std::size_t length, std::size_t chunk) {
  const auto [most_calls, levels] = count_calls(length, chunk, shortest_chunk(chunk));
  return {count_calls(length, chunk, (shortest_chunk(chunk) + chunk + 1) / 2).first, most_calls, levels};
}

}  // namespace otium::plan
