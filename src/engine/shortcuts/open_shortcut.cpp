#include "engine/shortcuts/open_shortcut.h"

#include <algorithm>

#include "core/reuse.h"
#include "engine/shortcuts/findings.h"
#include "engine/shortcuts/row_features.h"
#include "engine/shortcuts/shortcut_digest.h"
#include "engine/shortcuts/survey.h"
#include "store/tables/counts.h"

namespace otium::engine {
namespace {

using learning::Position;
using learning::Stage;

// A round that only teaches goes on without its last tenth, once no answer has come for this long.
constexpr Duration patience_with_stragglers = 10s;

bool is_awaited(const learning::Row& row) {
  return (row.stage == Stage::asked || row.stage == Stage::audited) && !row.has_ended;
}

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) { return learning::Chance(hash).bits(value); }

}  // namespace

OpenShortcut::OpenShortcut(const Setup& setup, store::Shortcut record)
    : config_(setup.config),
      database_(setup.database),
      clock_(setup.clock),
      record_(std::move(record)),
      source_(setup.database, setup.vault, record_.run_set, setup.should_stop),
      state_(value_or_abort(
          database_.read([&](store::Sql& sql) { return store::read_state(sql, set().key, record_); }))),
      labels_(set().terms.step(record_.step), state_.answers),
      study_{.promise = {settings().agreement, settings().confidence},
             .shares_answers = core::shares_answers(set().terms, record_.step),
             .history = state_.history},
      timing_(config_, set(), record_.step, state_.times),
      learner_([this](std::span<const Position> rows, const auto& visit) {
        source_.read(rows, [&](Position row, const core::Terms& terms, const store::StoredRun& stored) {
          visit(row, features_of_run(terms, stored.run, stored.journal, record_.step, labels_));
        });
      }) {}

OpenShortcut::Outcome OpenShortcut::tend(std::int64_t arrived, bool follows_another) {
  const Instant now = clock_();
  const std::int64_t ended = read_progress(arrived, now);
  if (timing_.is_out_of_time(now)) return Outcome::out_of_time;

  if (record_.is_open) {
    load_rows();
    if (!has_round_ended(now)) return Outcome::waited;
    timing_.end_round(static_cast<std::int64_t>(round_size_), changed_at_);
    survey_rows(is_awaited);
  } else {
    const auto is_standing_still = [&](store::Sql& sql) {
      return store::is_standing_still(sql, set().row, now);
    };
    const bool have_all_come = arrived - record_.surveyed + ended >= set().row.total;
    if (!have_all_come && (follows_another || !value_or_abort(database_.read(is_standing_still))))
      return Outcome::waited;
    if (study_.rows.empty()) {
      load_rows();
    } else {
      survey_rows([](const learning::Row& row) { return row.stage == Stage::absent || is_awaited(row); });
    }
    record_.surveyed = arrived;
  }
  move();
  save();
  return Outcome::moved;
}

// Gives the number of runs in which the step has ended.
std::int64_t OpenShortcut::read_progress(std::int64_t arrived, Instant now) {
  const core::Terms& terms = set().terms;
  std::vector<std::int64_t> open_runs;
  for (const plan::Step& step : terms.plan->steps) open_runs.push_back(step.set_scope ? 1 : set().row.total);
  const auto read_counts = [&](store::Sql& sql) { return store::read_step_counts(sql, record_.run_set); };
  for (const store::StepCount& count : value_or_abort(database_.read(read_counts))) {
    if (has_ended(count.status)) open_runs.at(static_cast<std::size_t>(count.step)) -= count.runs;
  }
  timing_.review(open_runs, now);
  const std::int64_t ended = set().row.total - open_runs[static_cast<std::size_t>(record_.step)];
  if (std::exchange(progress_, arrived + ended) != progress_ || now < changed_at_) changed_at_ = now;
  return ended;
}

void OpenShortcut::load_rows() {
  if (!study_.rows.empty()) return;
  marks_ = value_or_abort(database_.read(
      [&](store::Sql& sql) { return store::read_marks(sql, set().key, record_, set().row.total); }));
  study_.rows.reserve(source_.all_rows());
  for (const store::Mark mark : marks_) {
    study_.rows.push_back({.stage = mark.stage()});
    if (mark.stage() == Stage::learned) study_.rows.back().label = mark.label();
  }
  study_.rows.resize(source_.all_rows(), {.stage = Stage::earlier});
  survey_rows([](const learning::Row&) { return true; });
  await_asked_rows();
}

void OpenShortcut::survey_rows(const std::function<bool(const learning::Row&)>& is_wanted) {
  std::vector<Position> rows;
  for (Position row = 0; row < study_.rows.size(); ++row) {
    if (is_wanted(study_.rows[row])) rows.push_back(row);
  }
  survey(source_, record_.step, rows, labels_, study_);
}

// After a restart nothing tells the rows of the last round from earlier stragglers, so it waits for all.
void OpenShortcut::await_asked_rows() {
  awaited_.clear();
  for (Position row = 0; row < marks_.size(); ++row) {
    const bool is_counted = !study_.history.audit || study_.rows[row].stage == Stage::audited;
    if (is_counted && is_awaited(study_.rows[row])) awaited_.push_back(row);
  }
  round_size_ = 0;
}

// It reads the awaited rows from the last, and stops as soon as too many of them are found not to have ended.
bool OpenShortcut::has_round_ended(Instant now) {
  constexpr std::size_t rows_read_at_once = 16;
  const bool is_patient = study_.history.audit || now - changed_at_ < patience_with_stragglers;
  const std::size_t spared = is_patient ? 0 : round_size_ / 10;
  std::vector<Position> unended;
  while (!awaited_.empty() && unended.size() <= spared) {
    const std::span last = std::span(awaited_).last(std::min(awaited_.size(), rows_read_at_once));
    survey(source_, record_.step, last, labels_, study_);
    std::ranges::copy_if(last, std::inserter(unended, unended.begin()),
                         [&](Position row) { return is_awaited(study_.rows[row]); });
    awaited_.resize(awaited_.size() - last.size());
  }
  awaited_.insert(awaited_.end(), unended.begin(), unended.end());
  return awaited_.size() <= spared;
}

std::int64_t OpenShortcut::digest() const {
  ShortcutDigest digest(config_, set().terms, record_.step);
  for (std::size_t row = 0; row < source_.own_rows(); ++row) digest.add_row(study_.rows[row].request);
  return digest.finish(set().key);
}

// The same job gets the same draws. One that knows more answers gets fresh ones, as its audit must be
// independent of what it has learned from.
void OpenShortcut::choose_seed() {
  std::uint64_t seed = 0;
  for (const learning::Row& row : study_.rows) seed = mix(mix(seed, row.request), row.has_ended ? 1 : 0);
  study_.history.seed = seed;
}

// An earlier run set with the same rows has made a promise that holds for this one too.
bool OpenShortcut::take_earlier_decisions() {
  return value_or_abort(database_.read([&](store::Sql& sql) {
    for (const store::Shortcut& earlier : store::find_shortcuts(sql, set().row, digest())) {
      const store::ShortcutState state = store::read_state(sql, set().key, earlier);
      if (!can_reuse_decisions(sql, set().terms, record_.step, earlier, state)) continue;
      const std::vector<store::Mark> marks = store::read_marks(sql, set().key, earlier, set().row.total);
      for (std::size_t position = 0; position < marks.size(); ++position) {
        learning::Row& row = study_.rows[position];
        if (row.stage != Stage::waiting) continue;
        if (marks[position].stage() == Stage::learned)
          row.label = labels_.add(state.answers.at(marks[position].label()));
        row.stage = row.label ? Stage::learned : Stage::asked;
      }
      study_.history = {.rounds = 1, .risk_taken = 1, .findings = state.history.findings};
      return true;
    }
    return false;
  }));
}

void OpenShortcut::move() {
  if (!learning::is_undecided(study_)) return;
  if (study_.history.rounds == 0) {
    if (take_earlier_decisions()) return;
    choose_seed();
  }
  study_.promise.recalls.clear();
  for (const auto& [choice, share] : settings().recalls)
    study_.promise.recalls.push_back({labels_.with_choice(settings().choices[choice]), share});
  learning::advance(study_, learner_, timing_.pace(clock_()));
  learner_.forget_training();
}

void OpenShortcut::save() {
  const std::span own_rows = std::span(study_.rows).first(source_.own_rows());
  const std::vector<store::Mark> marks(own_rows.begin(), own_rows.end());
  record_.is_open = learning::is_undecided(study_);
  record_.findings = sum_up(study_, labels_, settings());
  if (!record_.is_open && !std::ranges::contains(own_rows, Stage::absent, &learning::Row::stage))
    record_.digest = digest();
  timing_.begin_round(changed_at_ = clock_());
  state_ = {settings().agreement, settings().confidence, labels_.answers(), study_.history, state_.times};
  value_or_abort(database_.write([&](store::Sql& sql) {
    store::save_shortcut(sql, set().key, record_, state_);
    store::write_marks(sql, set(), record_, marks_, marks);
  }));
  ++record_.revision;

  awaited_.clear();
  for (Position row = 0; row < marks.size() && record_.is_open; ++row) {
    if (!marks_[row].is_asked() && is_awaited(study_.rows[row])) awaited_.push_back(row);
  }
  round_size_ = awaited_.size();
  marks_ = marks;
}

}  // namespace otium::engine
