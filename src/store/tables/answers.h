#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/reuse.h"
#include "store/open_set.h"
#include "store/sql/table_writer.h"

// The one store of answers. An answer is a journal entry, and the table `answers` finds it by its item and a
// keyed hash of its request. An answer that was bought under `reuse: any` has a second row, under no item.
//
// A run set that reuses an answer keeps a copy in its own journal, so that retention can take the run sets in
// any order. A disposable run set does not, since nothing takes its predecessors' answers.
namespace otium::store {

// The item of every set run. The request alone tells their answers apart.
inline constexpr Id set_run_item = -2;

struct AnswerQuery {
  core::RequestId request;
  std::vector<Id> items;  // whose own answers to look through
  bool shared = false;    // also through those that serve every item
};

// What to ask the store about a task of which `core::may_be_stored` holds.
AnswerQuery query_for(const core::Terms& terms, const core::Run& run, core::TaskId task);

// For each query, the answers that the set may take: its job's, or with `reuses_account` the whole account's.
// Those of a superseded model are omitted: see store/resolved_models.h.
std::vector<core::StoredAnswers> find_answers(Sql& sql, const OpenSet& set,
                                              std::span<const AnswerQuery> queries);

// New rows of `answers`.
class AnswerIndexWriter {
 public:
  AnswerIndexWriter();

  // Makes the entry findable if it is an answer. Gives the value for its `journal.request`.
  std::optional<std::int64_t> add(const OpenSet& set, Id item, const core::Entry& entry);
  void insert(Sql& sql) const { rows_.insert(sql); }

  std::int64_t shared_answers() const { return shared_answers_; }

 private:
  TableWriter rows_;
  std::int64_t shared_answers_ = 0;
};

// To be called after shared answers were inserted, under the lock on the engines.
void merge_recent_answers(Sql& sql, std::int64_t inserted);

// For each pair, gives the first item all the answers that the second has now.
void copy_answers(Sql& sql, std::span<const std::pair<Id, Id>> items);

// Makes the answers of the runs `first` to `last` unfindable. Their rows of `runs` must still be there.
void forget_answers(Sql& sql, Id first, Id last);

}  // namespace otium::store
