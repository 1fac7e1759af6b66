#include "learning/shortcut.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "learning/audit.h"
#include "learning/bound.h"
#include "learning/outlook.h"

namespace otium::learning {
namespace {

// A round looks at this many of the waiting rows, in blocks of neighbours, which are quick to read.
constexpr std::size_t rows_in_view = 65'536;
constexpr std::size_t rows_in_block = 256;

// These only steer the cost, which varies little with them.
constexpr double growth = 0.125;          // a round, against the lessons before it
constexpr double share_at_random = 0.07;  // of a round
constexpr double rounds_left_unsure =
    2.5;  // it audits once the unsure rows would fill no more rounds than this
constexpr int most_large_rounds = 3;
constexpr int rounds_remembered = 10;
constexpr float weight_after_a_round = 0.9F;
constexpr double smallest_audit = 2.5;          // times the square root of the waiting rows
constexpr double first_share_of_risk = 0.8;     // the rest is for another audit, should this one go badly
constexpr double price_of_another_audit = 2.5;  // with the rounds before it, against the size of this one
constexpr int most_audits_set_aside = 2;

enum Purpose : std::uint8_t { choosing_lessons, training, viewing, exploring, auditing };

Chance chance_for(const Study& study, Purpose purpose) {
  const auto round = static_cast<std::uint64_t>(purpose == choosing_lessons ? 0 : study.history.rounds);
  return Chance(study.history.seed).branch(purpose).branch(round);
}

bool may_set_audit_aside(const Study& study, Pace pace) {
  return pace != Pace::audit_now && study.history.audits_set_aside < most_audits_set_aside;
}

// Keeps `count` of the rows, drawn at random and in order.
template <class T>
void keep_sample(std::vector<T>& rows, std::size_t count, Chance chance, const auto& position_of) {
  if (rows.size() <= count) return;
  std::ranges::nth_element(rows, rows.begin() + static_cast<std::ptrdiff_t>(count), {},
                           [&](const T& row) { return chance.bits(std::invoke(position_of, row)); });
  rows.resize(count);
  std::ranges::sort(rows, {}, position_of);
}

// An audited row is never a lesson while its audit is under way. Equal rows with one answer teach once.
std::vector<Lesson> choose_lessons(const Study& study) {
  std::vector<Lesson> lessons;
  for (Position position = 0; position < study.rows.size(); ++position) {
    const Row& row = study.rows[position];
    if (row.label && (row.stage == Stage::asked || row.stage == Stage::earlier))
      lessons.push_back({position, *row.label});
  }
  const auto content = [&](const Lesson& lesson) {
    return std::pair(study.rows[lesson.row].request, lesson.label);
  };
  std::ranges::stable_sort(lessons, {}, content);
  lessons.erase(std::ranges::unique(lessons, {}, content).begin(), lessons.end());
  std::ranges::sort(lessons, {}, &Lesson::row);
  keep_sample(lessons, most_lessons, chance_for(study, choosing_lessons), &Lesson::row);
  return lessons;
}

// They get the same answer, for nothing. So there is no need to wait for it.
void ask_equals_of_answered_rows(Study& study) {
  if (!study.shares_answers) return;
  using Answer = std::pair<std::uint64_t, std::optional<Label>>;
  std::vector<Answer> answers;
  for (const Row& row : study.rows) {
    if (row.has_ended && (row.stage == Stage::asked || row.stage == Stage::earlier))
      answers.emplace_back(row.request, row.label);
  }
  std::ranges::sort(answers);
  for (Row& row : study.rows) {
    if (row.stage != Stage::waiting) continue;
    const auto equal = std::ranges::lower_bound(answers, row.request, {}, &Answer::first);
    if (equal != answers.end() && equal->first == row.request)
      row = {row.request, Stage::asked, true, equal->second};
  }
}

class Round {
 public:
  Round(Study& study, Learner& learner, Pace pace)
      : study_(study),
        learner_(learner),
        pace_(pace),
        lessons_(choose_lessons(study)),
        limits_(limits_of_audit(study, may_set_audit_aside(study, pace) ? first_share_of_risk : 1)),
        waiting_(study.rows_in(Stage::waiting)) {}

  void run() {
    if (waiting_.empty() || !can_audit_at_all()) return give_up(study_);
    if (lessons_.empty()) return pace_ == Pace::audit_now ? give_up(study_) : ask_first_rows();
    look_at_waiting_rows();
    const Outlook outlook = foresee();
    const bool is_good = outlook.error_rate <= worst_error_rate(study_.promise.agreement);
    if (may_go_on() && (!is_good || trials().empty() || is_worth_another_round(outlook)))
      return ask_rows(outlook, is_good);
    const std::optional<Audit> audit = is_good ? design_audit(limits_, outlook.rate) : std::nullopt;
    if (!audit) return give_up(study_);
    begin_audit(study_, *audit, chance_for(study_, auditing));
  }

 private:
  // Sizes -------------------------------------------------------------------------------------------------

  double waiting() const { return static_cast<double>(waiting_.size()); }

  double smallest_round() const {
    const auto rows = static_cast<double>(study_.rows.size());
    return std::ceil(std::min(rows / 4, std::sqrt(rows)));
  }

  // Each round is a fixed part of what came before it, so their number grows with the logarithm of the rows.
  double usual_round() const {
    const auto lessons = static_cast<double>(lessons_.size());
    if (pace_ == Pace::thrifty) return std::max(smallest_round(), growth * lessons);
    return std::max(std::min(5 * smallest_round(), waiting() / 4), lessons);
  }

  bool can_audit_at_all() const {
    return limits_.risk > 0 && least_rate(0, limits_.mistakes.front(), limits_.risk) <= highest_audit_rate;
  }

  bool may_go_on() const {
    if (pace_ == Pace::audit_now || (std::ssize(lessons_) >= most_lessons && !trials().empty())) return false;
    return pace_ == Pace::thrifty || study_.history.rounds < most_large_rounds;
  }

  // The rows that an audit would find unsure are asked anyway, and teach if they are asked before it.
  bool is_worth_another_round(const Outlook& outlook) const {
    const double round = pace_ == Pace::thrifty ? usual_round() : usual_round() / 4;
    return outlook.unsure * waiting() > rounds_left_unsure * round ||
           std::ranges::any_of(searches_, &Search::is_needed);
  }

  // Looking -----------------------------------------------------------------------------------------------

  // A block from each of many equal stretches, since files come sorted.
  std::vector<Position> choose_view() const {
    if (waiting_.size() <= rows_in_view) return waiting_;
    constexpr std::size_t stretches = rows_in_view / rows_in_block;
    const std::size_t length = waiting_.size() / stretches;
    std::vector<Position> view;
    for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
      const std::size_t offset = chance_for(study_, viewing).bits(stretch) % (length - rows_in_block + 1);
      const auto block = std::span(waiting_).subspan(stretch * length + offset, rows_in_block);
      view.insert(view.end(), block.begin(), block.end());
    }
    return view;
  }

  void look_at_waiting_rows() {
    const std::vector<Promise::Recall>& recalls = study_.promise.recalls;
    searches_.resize(recalls.size());
    learner_.train(lessons_, chance_for(study_, training));
    learner_.score(choose_view(), [&](Position row, std::span<const Score> scores) {
      const Guess& guess = guesses_.emplace_back(best_guess(row, scores));
      for (std::size_t recall = 0; recall < recalls.size(); ++recall)
        searches_[recall].leads.emplace_back(margin_of(recalls[recall].labels, scores), guess);
    });
    std::ranges::stable_sort(guesses_, std::greater{}, &Guess::margin);
  }

  // Older guesses came from a weaker learner, and count for less.
  std::vector<Trial> trials() const {
    std::vector<Trial> trials;
    for (const auto& [guess, round] : study_.history.guesses) {
      const Row& row = study_.rows[guess.row];
      const auto age = static_cast<float>(study_.history.rounds - 1 - round);
      if (row.has_ended)
        trials.push_back({guess.margin, row.label != guess.label, std::pow(weight_after_a_round, age)});
    }
    return trials;
  }

  Outlook foresee() {
    const Calibration calibration(trials());
    std::vector<double> error_rates;
    error_rates.reserve(guesses_.size());
    for (const Guess& guess : guesses_) error_rates.push_back(calibration.error_rate(guess.margin));
    // Few trials cannot show how often the model itself slips, and a small audit forgives too little for
    // that.
    double lowest_rate = std::min(smallest_audit / std::sqrt(waiting()), highest_audit_rate);
    for (std::size_t recall = 0; recall < searches_.size(); ++recall)
      lowest_rate = std::max(lowest_rate, plan_search(recall));
    return foresee_audit(error_rates, std::ssize(waiting_), limits_.mistakes.front(), limits_.risk,
                         lowest_rate);
  }

  // Each row that is found with a recall's label lets its audit be smaller. Gives the rate that it needs now.
  double plan_search(std::size_t recall) {
    Search& search = searches_[recall];
    std::ranges::stable_sort(search.leads, std::greater{}, &Lead::first);
    const auto is_sought = [&](const AskedGuess& asked) {
      const std::optional<Label> answer = study_.rows[asked.guess.row].label;
      return asked.round + 1 == study_.history.rounds && answer &&
             study_.promise.recalls[recall].is_about(*answer);
    };
    const auto foreseen =
        std::ranges::count_if(search.leads, [](const Lead& lead) { return lead.first > 0; });
    const auto just_found = std::ranges::count_if(study_.history.guesses, is_sought);
    search.likely = std::min(static_cast<double>(std::max(foreseen, just_found)), usual_round());
    const double share = study_.promise.recalls[recall].share;
    const std::int64_t allowed = limits_.mistakes[recall + 1];
    const double rate = least_rate(0, allowed, limits_.risk);
    const double later_rate =
        least_rate(0, allowed + static_cast<std::int64_t>(search.likely * (1 - share) / share), limits_.risk);
    search.is_needed = rate > highest_audit_rate || (rate - later_rate) * waiting() > search.likely;
    return rate;
  }

  // Asking ------------------------------------------------------------------------------------------------

  void ask_first_rows() {
    std::vector<Position> rows = choose_view();
    // Answers that fail teach nothing, so each such round is twice the last.
    const double size = std::ldexp(pace_ == Pace::thrifty ? 2 * smallest_round() : usual_round(),
                                   std::min(study_.history.rounds, 20));
    keep_sample(rows, static_cast<std::size_t>(std::ceil(size)), chance_for(study_, exploring),
                std::identity{});
    for (const Position row : rows) study_.rows[row].stage = Stage::asked;
  }

  // Some rows are drawn at random, to find what the learner is sure of and wrong about.
  void ask_rows(const Outlook& outlook, bool is_good) {
    const double size = std::min(usual_round() * (is_good || pace_ != Pace::thrifty ? 1 : 3),
                                 std::max(smallest_round(), outlook.unsure * waiting()));
    if (size >= waiting()) return give_up(study_);
    std::erase_if(study_.history.guesses, [&](const AskedGuess& old) {
      return old.round + rounds_remembered <= study_.history.rounds;
    });
    std::vector<Guess> random = guesses_;
    keep_sample(random, static_cast<std::size_t>(std::ceil(size * share_at_random)),
                chance_for(study_, exploring), &Guess::row);
    for (const Guess& guess : random) ask(guess);
    for (const Search& search : searches_) {
      const auto count = static_cast<std::size_t>(search.is_needed ? std::max(search.likely, size / 4) : 0);
      for (const auto& [margin, guess] : std::span(search.leads).first(std::min(count, search.leads.size())))
        ask(guess);
    }
    for (auto guess = guesses_.rbegin();
         guess != guesses_.rend() && static_cast<double>(asked_.size()) < size; ++guess)
      ask(*guess);
  }

  // Equal rows would teach the same, so a round asks one of them.
  void ask(const Guess& guess) {
    Row& row = study_.rows[guess.row];
    if (!asked_.insert(row.request).second) return;
    row.stage = Stage::asked;
    study_.history.guesses.push_back({guess, study_.history.rounds});
  }

  using Lead = std::pair<float, Guess>;  // with the margin of the label that is sought
  struct Search {
    std::vector<Lead> leads;
    double likely = 0;  // how many rows one round would find
    bool is_needed = false;
  };

  Study& study_;
  Learner& learner_;
  const Pace pace_;
  const std::vector<Lesson> lessons_;
  const AuditLimits limits_;
  const std::vector<Position> waiting_;
  std::vector<Guess> guesses_;    // of the rows in view, the surest first
  std::vector<Search> searches_;  // by recall
  std::unordered_set<std::uint64_t> asked_;
};

// An audit that leaves many more rows to be asked than another would take is not the last word.
void end_audit(Study& study, Learner& learner, Pace pace) {
  learner.train(choose_lessons(study), chance_for(study, training));
  const double rate = study.history.audit.value().rate;
  AuditResult result(study, learner);
  if (result.share_unsure() > price_of_another_audit * rate && may_set_audit_aside(study, pace))
    return result.set_aside();
  if (result.error_rate() > worst_error_rate(study.promise.agreement)) return give_up(study);
  result.conclude();
}

}  // namespace

void advance(Study& study, Learner& learner, Pace pace) {
  if (study.history.audit) end_audit(study, learner, pace);
  if (is_undecided(study)) {
    ask_equals_of_answered_rows(study);
    Round(study, learner, pace).run();
  }
  ++study.history.rounds;
}

void give_up(Study& study) {
  for (Row& row : study.rows) {
    if (row.stage == Stage::waiting || row.stage == Stage::audited || row.stage == Stage::unaudited)
      row.stage = Stage::asked;
  }
  study.history.audit.reset();
}

bool is_undecided(const Study& study) {
  return study.history.audit || std::ranges::contains(study.rows, Stage::waiting, &Row::stage);
}

}  // namespace otium::learning
