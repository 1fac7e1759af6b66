#include "store/commit/staging.h"

#include <algorithm>
#include <utility>

#include "base/footprint.h"
#include "store/named_numbers.h"
#include "store/tables/funds.h"

namespace otium::store {
namespace {

constexpr std::size_t runs_per_write = 8192;
constexpr std::size_t bytes_per_write = std::size_t{4} << 20;
constexpr std::int64_t widest_slice = 65'536;  // counting the ended runs between its live ones

// The id alone would not do, since a set that was given up may be staged again under the same.
void show_life(Sql& sql, const RunSet& set, Instant now) {
  static const std::string update = with_numbers(
      "UPDATE run_sets SET staged_at = $3 WHERE id = $1 AND first_run = $2 AND accepted = {staging}");
  if (sql.execute(update, {set.id, set.first_run, now}) == 1) return;
  throw Abort{{Fault::unavailable, "submission_interrupted", "the submission took too long; send it again"}};
}

// Marking it first keeps a writer that was only slow from accepting what is half removed.
Result<> remove_staged_set(Database& database, Id set, std::optional<Id> first_run = {}) {
  static const std::string mark = with_numbers(R"(
      UPDATE run_sets SET accepted = {abandoned}
      WHERE id = $1 AND accepted <> {accepted} AND first_run = coalesce($2, first_run) RETURNING first_run, total)");
  const auto range = TRY(database.write_to_free_space([&](Sql& sql) {
    return sql.one(mark, {set, first_run},
                   [](Row& row) { return std::pair{row.next<Id>(), row.next<Id>()}; });
  }));
  if (!range) return {};
  const Id end = range->first + range->second;
  constexpr auto page = static_cast<Id>(runs_per_write);
  for (bool more = true; more;) {
    more = TRY(database.write_to_free_space([&](Sql& sql) {
      const auto first =
          sql.scalar("SELECT min(id) FROM runs WHERE id >= $1 AND id < $2", {range->first, end});
      if (!first) return false;
      const Id stop = std::min(*first + page, end);
      forget_answers(sql, *first, stop - 1);
      forget_items(sql, *first, stop - 1);
      sql.execute("DELETE FROM results WHERE id >= $1 AND id < $2", {first, stop});
      sql.execute("DELETE FROM journal WHERE id >= $1 AND id < $2", {journal_key(*first), journal_key(stop)});
      sql.execute("DELETE FROM inputs WHERE id >= $1 AND id < $2", {first, stop});
      return sql.execute("DELETE FROM runs WHERE id >= $1 AND id < $2", {first, stop}) > 0;
    }));
  }
  return database.write_to_free_space([&](Sql& sql) {
    sql.execute("DELETE FROM run_sets WHERE id = $1 AND first_run = $2", {set, range->first});
  });
}

}  // namespace

Result<std::unique_ptr<Staging>> Staging::begin(Database& database, Vault& vault, RunSet draft,
                                                Ordering ordering, Clock clock) {
  if (draft.id != 0) TRY(remove_staged_set(database, draft.id));
  std::optional<Money> available;
  const Id given_id = draft.id;
  OpenSet set = TRY(database.write([&](Sql& sql) {
    const std::int64_t ids = draft.total + 1;
    draft.first_run =
        sql.scalar("UPDATE counters SET value = value + $1 WHERE name = 'runs' RETURNING value", {ids})
            .value() -
        ids + 1;
    draft.id = given_id;
    draft.id = insert_run_set(sql, draft);
    show_life(sql, draft, clock());
    available = read_funds(sql, draft.account, clock()).available();
    return open_set(sql, vault, draft);
  }));
  return std::make_unique<Staging>(database, std::move(set), available, ordering, std::move(clock));
}

Staging::Staging(Database& database, OpenSet set, std::optional<Money> available, Ordering ordering,
                 Clock clock)
    : database_(database),
      set_(std::move(set)),
      available_(available),
      clock_(std::move(clock)),
      may_reorder_(ordering.may_reorder),
      order_(ordering.reach) {}

Staging::~Staging() {
  std::ignore = await_write();
  // If the store is failing, the sweep removes it later.
  if (!accepted_) std::ignore = remove_staged_set(database_, set_.row.id, set_.row.first_run);
}

NewSlice& Staging::slice_for(Id run, std::size_t bytes) {
  if (slices_.empty() || slices_.back().is_full(total_) || run - slices_.back().first >= widest_slice)
    slices_.push_back({.first = run});
  ++slices_.back().runs;
  slices_.back().last = run;
  slices_.back().bytes += bytes;
  return slices_.back();
}

core::RunState Staging::fund(Money reservation) {
  if (available_ && reservation > Money{} && reserved_ + reservation > *available_) {
    ++held_;
    return {.status = core::RunStatus::held, .started = false, .needs = reservation};
  }
  reserved_ += reservation;
  return {.reserved = reservation};
}

// Gives about how many bytes the entries take. Of a run that has succeeded in a disposable set, only the
// output line will ever be read.
std::size_t Staging::add_journal(NewRun& run) {
  constexpr std::size_t bytes_of_entry = 500;
  const bool is_needed = !run.ending || run.ending->state.status != core::RunStatus::succeeded;
  std::size_t bytes = 0;
  for (auto& entry : run.journal) {
    counts_.add_entry(*entry);
    if (!is_needed) continue;
    bytes += bytes_of_entry + entry->response.size() + footprint_of(entry->output);
    unwritten_->journal.add(set_, run.item.value_or(entry->run), *entry);
    unwritten_->entries.push_back(std::move(entry));
  }
  return bytes;
}

Result<> Staging::add(NewRun run) {
  ensure(total_ < set_.row.total, "a run set stays within the ids that it was given");
  const Id id = next_run();
  Unwritten& page = *unwritten_;
  if (page.count == 0) page.first = id;
  const std::size_t journal_bytes = add_journal(run);

  if (run.ending) {
    const core::RunState& state = run.ending->state;
    ++ended_;
    counts_.add_runs({state.status, state.outcome}, 1);
    page.runs.add(set_, id, {.custom_id = run.custom_id}, state);
    page.results.add(set_.key, id, run.ending->line, /*is_error=*/false);
    page.bytes += run.ending->line.size();
  } else {
    const core::RunState state = fund(run.reservation);
    const std::size_t bytes = run.custom_id.size() + run.bytes + journal_bytes;
    order_.add(run.prefixes, bytes);
    live_runs_.push_back({static_cast<std::uint32_t>(total_), static_cast<std::uint32_t>(bytes)});
    NewSlice& slice = slice_for(id, bytes);
    slice.has_funded_run |= state.started;
    page.runs.add(set_, id,
                  {slice.first, run.custom_id, run.input, run.problem, run.source, run.item, run.cells},
                  state);
  }
  if (run.known) page.items.add(id, *run.known);
  for (const Id earlier : run.earlier_items) page.answers_to_copy.emplace_back(run.item.value(), earlier);
  ++total_;

  page.bytes += run.custom_id.size() + run.input.size() + run.cells.size() + journal_bytes;
  if (++page.count < runs_per_write && page.bytes < bytes_per_write) return {};
  return flush();
}

// The next page is read and sealed while this one is written.
Result<> Staging::flush() {
  TRY(await_write());
  writing_ =
      std::async(std::launch::async, [this, page = std::exchange(unwritten_, std::make_unique<Unwritten>())] {
        return database_.write_unseen([&](Sql& sql) { write(sql, *page); });
      });
  return {};
}

Result<> Staging::await_write() { return writing_.valid() ? writing_.get() : Result<>(); }

void Staging::write(Sql& sql, const Unwritten& page) const {
  show_life(sql, set_.row, clock_());
  page.runs.insert(sql);
  page.journal.insert(sql);
  page.results.insert(sql);
  page.items.insert(sql);
  copy_answers(sql, page.answers_to_copy);
  if (set_.row.source && page.count > 0)
    inherit_known_items(sql, page.first, page.first + static_cast<Id>(page.count) - 1);
}

// Held runs are funded in the order of their ids, and would then each wake another slice. So a set that has
// any stays as it is.
Result<> Staging::order_by_prefix() {
  if (!may_reorder_ || held_ > 0 || !order_.is_worth_reordering()) return {};
  TRY(flush());
  TRY(await_write());
  const Id first_run = set_.row.first_run;
  ordered_slices_ = cut_into_slices(first_run, live_runs_, order_.order());
  std::vector<Id> slice_of(static_cast<std::size_t>(total_));
  for (const NewSlice& slice : ordered_slices_) {
    for (const SliceRange& stretch : stretches_of({set_.row.id, slice.first}, slice.members))
      std::fill_n(slice_of.begin() + (stretch.first - first_run), stretch.last - stretch.first + 1,
                  slice.first);
  }
  for (std::span<const LiveRun> rest = live_runs_; !rest.empty();) {
    const std::span page = rest.first(std::min(rest.size(), runs_per_write));
    rest = rest.subspan(page.size());
    TableWriter runs("runs", {"id", "slice_id"});
    for (const LiveRun& run : page) runs.add({first_run + run.offset, slice_of[run.offset]});
    TRY(database_.write_unseen([&](Sql& sql) {
      show_life(sql, set_.row, clock_());
      runs.update(sql);
    }));
  }
  return {};
}

// Money that was there when staging began may have gone to another run set since.
void Staging::hold_what_is_not_covered(Sql& sql) {
  const std::optional<Money> available = read_funds(sql, set_.row.account, clock_()).available();
  const auto is_short = [&] { return available && reserved_ > std::max(*available, Money{}); };
  for (auto slice = slices_.rbegin(); slice != slices_.rend() && is_short(); ++slice) {
    Id from = slice->last + 1;
    sql.each("SELECT id, reserved FROM runs WHERE id BETWEEN $1 AND $2 AND reserved > 0 ORDER BY id DESC",
             {slice->first, slice->last}, [&](Row& row) {
               if (!is_short()) return;
               from = row.next<Id>();
               reserved_ -= row.next<Money>();
             });
    held_ += sql.execute(
        with_numbers(R"(UPDATE runs SET status = {held}, started = 0, needs = reserved, reserved = 0
                                         WHERE id BETWEEN $1 AND $2 AND reserved > 0)"),
        {from, slice->last});
  }
}

void Staging::publish(Sql& sql) {
  // An engine concludes a set when its last slice ends, so even one with no live run needs a slice.
  if (slices_.empty()) slice_for(set_.row.first_run, 0).has_funded_run = true;
  TableWriter slices("slices", {"id", "last_run", "run_set_id", "bytes", "wake_at", "members"});
  // Slices are claimed by when they wake and then by id, so ordered ones wake a microsecond apart.
  const bool is_ordered = !ordered_slices_.empty();
  Instant due = at_once;
  for (const NewSlice& slice : is_ordered ? ordered_slices_ : slices_) {
    slices.add({slice.first, slice.last, set_.row.id, slice.bytes,
                slice.has_funded_run ? due : set_.row.expires_at, Bytes{slice.members}});
    if (is_ordered) due += 1us;
  }
  slices.insert(sql);
  counts_.add_runs(while_running, total_ - held_ - ended_);
  counts_.add_runs(while_held, held_);
  counts_.write(sql, set_.row.id);
  move_funds(sql, set_.row.account, {}, reserved_, clock_());
  sql.execute(
      with_numbers(
          "UPDATE run_sets SET accepted = {accepted}, total = $2, shares_prefixes = $3 WHERE id = $1"),
      {set_.row.id, total_, order_.has_groups()});
  // Give back the ids that were not needed, unless later ones are taken.
  sql.execute("UPDATE counters SET value = $2 WHERE name = 'runs' AND value = $1",
              {set_.row.set_run(), next_run()});
}

Result<std::int64_t> Staging::accept(const std::function<Result<>(Sql&)>& last_check) {
  ensure(total_ > 0, "a run set has a run");
  TRY(await_write());
  TRY(order_by_prefix());
  TRY(database_.write_new_work([&](Sql& sql) -> Result<> {
    write(sql, *unwritten_);
    sql.lock("account", set_.row.account);
    TRY(last_check(sql));
    hold_what_is_not_covered(sql);
    publish(sql);
    return {};
  }));
  accepted_ = true;
  set_.row.total = total_;
  return held_;
}

void abandon_staged_sets(Sql& sql) {
  sql.execute("UPDATE run_sets SET staged_at = $1 WHERE ended_at IS NULL AND accepted <> 1", {Instant()});
}

Result<> sweep_abandoned_sets(Database& database, Instant cutoff) {
  const std::vector<Id> abandoned = TRY(database.read([&](Sql& sql) {
    return sql.all(
        with_numbers(
            "SELECT id FROM run_sets WHERE ended_at IS NULL AND accepted <> {accepted} AND staged_at < $1"),
        {cutoff}, [](Row& row) { return row.next<Id>(); });
  }));
  for (const Id set : abandoned) TRY(remove_staged_set(database, set));
  return {};
}

}  // namespace otium::store
