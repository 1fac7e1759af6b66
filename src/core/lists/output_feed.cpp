#include "core/lists/output_feed.h"

#include <iterator>

namespace otium::core {

void OutputFeed::supply(OutputPage page) {
  is_waiting_ = false;
  Json::Array& values = page.elements.values;
  if (!length_) {
    counted_ += values.size();
    if (!page.next_run && !page.is_lost) length_ = counted_;
    page_ = {.next_run = length_ ? 0 : page.next_run, .is_lost = page.is_lost};
    return;
  }
  // Elements are left over only where they are taken a chunk at a time, and those have no marks.
  Json::Array& held = page_.elements.values;
  values.insert(values.begin(), std::move_iterator(held.begin() + static_cast<std::ptrdiff_t>(taken_)),
                std::move_iterator(held.end()));
  page_ = std::move(page);
  taken_ = 0;
}

std::optional<std::size_t> OutputFeed::length() {
  is_waiting_ |= !length_;
  return length_;
}

std::optional<std::span<const Json>> OutputFeed::take(std::size_t count) {
  const std::span<const Json> left = std::span(page_.elements.values).subspan(taken_);
  if (left.size() < count) {
    is_waiting_ = true;
    page_.is_lost |= !page_.next_run;
    return std::nullopt;
  }
  taken_ += count;
  return left.first(count);
}

}  // namespace otium::core
