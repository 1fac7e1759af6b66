#include "plan/lists/reduction.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "base/crypto.h"
#include "plan/logic.h"

namespace otium::plan {
namespace {

struct Element {
  Json value;
  std::uint64_t mark = 0;
};

std::vector<Element> numbered(int count) {
  std::vector<Element> elements;
  elements.reserve(count);
  for (int number = 0; number < count; ++number)
    elements.push_back({number, stable_hash(std::to_string(number))});
  return elements;
}

// Runs a reduction on a model that takes `room` values at once.
struct Reduced {
  using Answer = std::function<Json(const Json& each)>;

  Reduced(const List& list, const std::vector<Element>& elements, const Answer& answer,
          std::size_t room = SIZE_MAX) {
    Reduction reduction(list);
    for (const auto& [value, mark] : elements) reduction.add(value, mark);
    reduction.close();
    std::deque<std::optional<Json>> outputs;
    const auto ending_of = [&](int call) {
      return outputs[call] ? Reduction::Ending{&*outputs[call]}
                           : Reduction::Ending{.too_large = &calls[call]};
    };
    while (reduction.has_next() || reduction.begin_round(ending_of)) {
      const Json& each = calls.emplace_back(reduction.next());
      outputs.push_back(each["value"].elements().size() <= room ? std::optional(answer(each)) : std::nullopt);
    }
    result = reduction.result();
  }

  std::deque<Json> calls;
  Json result;
};

// The elements below a call, in order.
Json flatten(const Json& each) {
  if (each["level"] == 0) return each["value"];
  Json::Array all;
  for (const Json& output : each["value"].elements())
    all.insert(all.end(), output.elements().begin(), output.elements().end());
  return all;
}

Json digest(const Json& each) { return stable_hash(each.dump()); }

std::size_t count_new_calls(const Reduced& before, const Reduced& after) {
  std::set<std::string> known;
  for (const Json& call : before.calls) known.insert(call.dump());
  return std::ranges::count_if(after.calls, [&](const Json& call) { return !known.contains(call.dump()); });
}

TEST(Reduction, EveryElementReachesTheResultOnceAndInOrder) {
  EXPECT_TRUE(rc::check([] {
    const List list{.chunk = *rc::gen::inRange<std::size_t>(2, 12)};
    const std::vector<Element> elements = numbered(*rc::gen::inRange(1, 300));
    const auto room = *rc::gen::inRange<std::size_t>(2, 20);
    const Reduced reduced(list, elements, flatten, room);
    Json::Array values;
    for (const Element& element : elements) values.push_back(element.value);
    RC_ASSERT(reduced.result == values);
    for (const Json& call : reduced.calls) RC_ASSERT(call["value"].elements().size() <= list.chunk);
    if (room >= list.chunk)
      RC_ASSERT(std::ssize(reduced.calls) <= size_of_reduction(elements.size(), list.chunk).most_calls);
    if (room >= list.chunk && elements.size() <= list.chunk) RC_ASSERT(reduced.calls.size() == 1U);
  }));
}

TEST(Reduction, GroupsAreInTheOrderOfTheirKeysAndElementsWithoutOneComeLast) {
  std::vector<Element> elements;
  for (const char* element :
       {R"({"k":"b"})", R"({"k":10})", R"({})", R"({"k":9})", R"({"k":"a"})", R"({"k":9.0})"})
    elements.push_back({parse_json(element).value()});
  const List list{.chunk = 2, .group_by = {{{.name = "k"}}}};
  EXPECT_EQ(Reduced(list, elements, [](const Json& each) { return each["key"].dump(); }).result.dump(),
            R"([{"key":9,"count":2,"output":"9"},{"key":10,"count":1,"output":"10"},)"
            R"({"key":"a","count":1,"output":"\"a\""},{"key":"b","count":1,"output":"\"b\""},)"
            R"({"key":null,"count":1,"output":"null"}])");
}

TEST(Reduction, AChangedElementChangesOnlyTheCallsAboveIt) {
  const List list{.chunk = 40};
  std::vector<Element> elements = numbered(100'000);
  const Reduced before(list, elements, digest);
  elements[61'234].value = "changed";
  const Reduced after(list, elements, digest);
  EXPECT_EQ(before.calls.back()["level"], 3);
  EXPECT_EQ(count_new_calls(before, after), 4);
}

// With chunks of a fixed length, each would change half of the calls on average.
TEST(Reduction, AnAddedOrRemovedElementChangesFewCalls) {
  constexpr int trials = 20;
  const List list{.chunk = 10};
  const Reduced before(list, numbered(5000), digest);
  std::size_t new_calls = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<Element> elements = numbered(5000);
    const auto place = elements.begin() + std::ptrdiff_t{249} * trial;
    trial % 2 == 0 ? elements.erase(place) : elements.insert(place, {"added", stable_hash("added", trial)});
    new_calls += count_new_calls(before, Reduced(list, elements, digest));
  }
  EXPECT_GT(before.calls.size(), 600);
  EXPECT_LT(new_calls / trials, 12);
}

}  // namespace
}  // namespace otium::plan
