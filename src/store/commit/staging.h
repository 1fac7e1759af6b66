#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/commit/prefix_order.h"
#include "store/commit/slices.h"
#include "store/sql/database.h"
#include "store/tables/counts.h"
#include "store/tables/items.h"
#include "store/tables/journal.h"
#include "store/tables/runs.h"

namespace otium::store {

// A run that stored answers have brought to its end, so that no engine need load it.
struct Ending {
  core::RunState state;
  std::string line;  // of output
};

struct NewRun {
  std::string custom_id;
  std::string input;        // JSON: a workflow's input, or an ordinary line's body
  std::string problem;      // why the input is invalid, if it is
  std::string cells;        // JSON: those of its row, if it came from a table
  std::size_t bytes = 0;    // that the input takes in memory
  Money reservation;        // core::remaining_cost
  plan::Prefixes prefixes;  // plan::leading_prefixes
  std::optional<Id> source;
  std::optional<Id> item;          // absent for an item without a past
  std::vector<Id> earlier_items;   // others whose answers its item is to have too
  std::optional<KnownItem> known;  // by which later submissions will recognise it, unless `source` says that
  core::Journal journal;           // what it has done by stored answers alone
  std::optional<Ending> ending;    // only in a disposable set
};

// Writes a run set in short transactions, unseen, and then makes it live in one. It takes about 40 bytes of
// memory for each run. What is not accepted is removed again, here or after a crash by
// `sweep_abandoned_sets`.
class Staging {
 public:
  struct Ordering {
    std::size_t reach = 0;  // as for PrefixOrder
    bool may_reorder = false;
  };

  // `draft.total` is an upper bound on the number of runs. `draft.id` is 0, or was set aside for it; whatever
  // is staged under that id is removed first.
  static Result<std::unique_ptr<Staging>> begin(Database& database, Vault& vault, RunSet draft,
                                                Ordering ordering, Clock clock);

  Staging(Database& database, OpenSet set, std::optional<Money> available, Ordering ordering, Clock clock);
  ~Staging();

  const OpenSet& set() const { return set_; }

  // The runs get the ids from `first_run` on.
  Result<> add(NewRun run);

  // `last_check` runs in the same transaction, under the account's lock; if it fails, nothing is accepted.
  // Gives the number of runs that are held.
  Result<std::int64_t> accept(const std::function<Result<>(Sql&)>& last_check);

 private:
  struct Unwritten {
    Id first = 0;
    RunWriter runs;
    ResultWriter results;
    KnownItemWriter items;
    std::vector<std::pair<Id, Id>> answers_to_copy;
    JournalWriter journal;
    core::Journal entries;  // what `journal` borrows from
    std::size_t count = 0;
    std::size_t bytes = 0;
  };

  Id next_run() const { return set_.row.first_run + total_; }
  NewSlice& slice_for(Id run, std::size_t bytes);
  core::RunState fund(Money reservation);
  std::size_t add_journal(NewRun& run);
  Result<> flush();
  Result<> await_write();
  void write(Sql& sql, const Unwritten& page) const;
  Result<> order_by_prefix();
  void hold_what_is_not_covered(Sql& sql);
  void publish(Sql& sql);

  Database& database_;
  OpenSet set_;
  std::optional<Money> available_;  // when staging began
  Clock clock_;
  std::unique_ptr<Unwritten> unwritten_ = std::make_unique<Unwritten>();
  std::future<Result<>> writing_;
  std::vector<NewSlice> slices_;  // in the items' order
  bool may_reorder_;
  PrefixOrder order_;
  std::vector<LiveRun> live_runs_;
  std::vector<NewSlice> ordered_slices_;  // which replace `slices_`, if there are any
  CountChanges counts_;
  std::int64_t total_ = 0;
  std::int64_t held_ = 0;
  std::int64_t ended_ = 0;
  Money reserved_;
  bool accepted_ = false;
};

// Removes the run sets whose staging has shown no life since `cutoff`.
Result<> sweep_abandoned_sets(Database& database, Instant cutoff);

// Makes every run set that is not yet accepted look abandoned to the next sweep.
void abandon_staged_sets(Sql& sql);

}  // namespace otium::store
