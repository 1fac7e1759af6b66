#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "expr/path.h"

namespace otium::plan {

struct List;

// The calls of a `reduce`: each group's elements a chunk at a time, then the outputs of those calls likewise,
// until every group has one output. It works in rounds, and the same elements and outcomes always give the
// same calls in the same order, so a run that is loaded again finds its stored answers by number.
//
// Chunks of a fixed length would all shift when one element is added, and every later call would be bought
// again. So each element comes with a mark, a hash of its identity, and a chunk ends at the highest mark in
// its second half. The cuts then move with the elements, and do not depend on what the calls answer.
//
// It holds up to a chunk of elements for each group, and the outputs of one round.
class Reduction {
 public:
  // How a call ended. With neither, what it was given is left out.
  struct Ending {
    const Json* output = nullptr;
    const Json* too_large = nullptr;  // its `each`, which is to be tried again in halves
  };

  // `list` must outlive it.
  explicit Reduction(const List& list);

  void add(const Json& element, std::uint64_t mark);
  void close();  // after the last element

  // The `each` of the next call, which is {value, key, level}. Calls are numbered from 0 as they are given.
  bool has_next() const { return !due_.empty(); }
  Json next();

  // Requires that it is closed, and that all its calls have been given and have ended. False when no more are
  // needed.
  bool begin_round(const std::function<Ending(int call)>& ending_of);

  // Once no more calls are needed: the one output, or with `by` a list of {key, count, output}.
  Json result() const;

  // About the most calls that it will have made in the end, when the list has `length` elements.
  std::size_t most_calls(std::size_t length) const;

  // Whether halves of a call that was too large for its model would bring the group nearer to one output.
  static bool can_halve(const Json& each);

 private:
  // An element or an output, or a call that will give one.
  struct Part {
    std::uint64_t mark = 0;
    std::string json;  // takes a third of the memory of the parsed value
    std::optional<int> call;
  };
  struct Group {
    std::int64_t elements = 0;
    std::vector<Part> waiting;  // for a call of this round
    std::vector<Part> made;     // by this round
  };
  struct KeyOrder {
    bool operator()(const Json& left, const Json& right) const;
  };
  using Groups = std::map<Json, Group, KeyOrder>;
  struct Call {
    const Json* key;
    std::string values;  // a JSON array
  };

  void cut_chunk(Groups::value_type& group);
  void make_call(Groups::value_type& group, std::size_t parts);
  void halve(Groups::value_type& group, const Part& part, const Json::Array& values);
  bool halve_large_calls(const std::function<Ending(int call)>& ending_of);

  const List& list_;
  Groups groups_;
  std::deque<Call> due_;
  int calls_ = 0;
  int level_ = 0;
};

// What a list of `length` elements in one group takes, when its chunks have their usual length or their
// least.
struct ReductionSize {
  std::int64_t typical_calls = 0;
  std::int64_t most_calls = 0;
  int levels = 0;
};
ReductionSize size_of_reduction(std::size_t length, std::size_t chunk);

}  // namespace otium::plan
