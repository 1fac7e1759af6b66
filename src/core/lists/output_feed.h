#pragma once

#include <optional>

#include "base/ids.h"
#include "plan/lists/elements.h"

namespace otium::core {

// Part of the list that a set step goes over. The whole may be far larger than memory.
struct OutputPage {
  plan::DrawnElements elements;
  std::optional<Id> next_run;  // where the next page begins; absent after the last
  bool is_lost = false;        // retention or damage has taken it, and so the rest of the list
};

// Gives out such a list in order, and asks for its pages as it needs them. Unless it is told the list's
// length, it first goes through the pages once to count, so that no call is bought for a list that is too
// long and the run can reserve for all of it.
class OutputFeed {
 public:
  explicit OutputFeed(std::optional<std::size_t> length) : length_(length) {}

  std::optional<Id> wanted_page() const { return is_waiting_ ? page_.next_run : std::nullopt; }
  void supply(OutputPage page);

  // Each of these is nullopt while it waits for a page, and once the list is lost.
  std::optional<std::size_t> length();
  std::optional<std::span<const Json>> take(std::size_t count);  // valid until the next `supply`
  std::uint64_t last_mark() const { return page_.elements.marks.at(taken_ - 1); }

  bool is_lost() const { return page_.is_lost; }

 private:
  std::optional<std::size_t> length_;
  std::size_t counted_ = 0;
  OutputPage page_{.next_run = 0};
  std::size_t taken_ = 0;  // of the page's elements
  bool is_waiting_ = false;
};

}  // namespace otium::core
