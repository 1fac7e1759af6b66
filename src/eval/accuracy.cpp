#include "eval/accuracy.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace otium::eval {
namespace {

constexpr std::size_t most_labels = 10'000;
constexpr std::size_t most_label_bytes = std::size_t{1} << 20;
constexpr std::size_t most_mix_ups = 50'000;
constexpr std::size_t most_strays = 10'000;
constexpr std::size_t most_confusions_listed = 10'000;

double ratio(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

void count_within(std::size_t most, auto& counts, auto key) {
  if (counts.size() < most || counts.contains(key)) ++counts[std::move(key)];
}

}  // namespace

double LabelScore::precision() const { return ratio(correct, given); }
double LabelScore::recall() const { return ratio(correct, support); }
double LabelScore::f1() const { return ratio(2 * correct, support + given); }

double Accuracy::share() const { return ratio(correct, total); }

std::optional<double> Accuracy::macro_f1() const {
  if (labels.empty()) return std::nullopt;
  double sum = 0;
  for (const LabelScore& label : labels) sum += label.f1();
  return sum / static_cast<double>(labels.size());
}

std::vector<LabelScore> Accuracy::worst_labels(std::size_t most) const {
  std::vector<LabelScore> worst = labels;
  std::erase_if(worst, [](const LabelScore& label) { return label.f1() == 1; });
  std::ranges::stable_sort(worst, {},
                           [](const LabelScore& label) { return std::pair(label.f1(), -label.support); });
  worst.resize(std::min(worst.size(), most));
  return worst;
}

void AccuracyCounter::announce(const std::string& label) {
  if (is_free_text_ || labels_.contains(label)) return;
  labels_[label].label = label;
  label_bytes_ += label.size();
  is_free_text_ = labels_.size() > most_labels || label_bytes_ > most_label_bytes;
  if (is_free_text_) labels_.clear();
}

void AccuracyCounter::add(const std::string& label, const Answer& answer, bool is_right) {
  ++counts_.total;
  counts_.correct += is_right ? 1 : 0;
  if (is_free_text_) return;
  LabelScore& expected = labels_.at(label);
  ++expected.support;
  if (is_right) {
    ++expected.given;
    ++expected.correct;
  } else if (const auto given = answer ? labels_.find(*answer) : labels_.end(); given != labels_.end()) {
    ++given->second.given;
    count_within(most_mix_ups, mix_ups_, std::pair(&expected, &given->second));
  } else {
    count_within(most_strays, strays_,
                 std::pair(&expected, answer ? Answer(excerpt(*answer)) : std::nullopt));
  }
}

Accuracy AccuracyCounter::finish() const {
  Accuracy accuracy = counts_;
  for (const auto& [name, label] : labels_) accuracy.labels.push_back(label);
  std::vector<Confusion>& confusions = accuracy.confusions;
  for (const auto& [pair, count] : mix_ups_)
    confusions.push_back({pair.first->label, pair.second->label, count});
  for (const auto& [pair, count] : strays_) confusions.push_back({pair.first->label, pair.second, count});
  std::ranges::sort(confusions, [](const Confusion& one, const Confusion& other) {
    return std::tie(other.count, one.expected, one.got) < std::tie(one.count, other.expected, other.got);
  });
  confusions.resize(std::min(confusions.size(), most_confusions_listed));
  confusions.shrink_to_fit();
  return accuracy;
}

}  // namespace otium::eval
