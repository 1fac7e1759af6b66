#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/journal.h"
#include "store/open_set.h"
#include "store/sql/table_writer.h"
#include "store/tables/answers.h"

namespace otium::store {

// An entry's key is its run's id, followed by its number in that run. So a run's entries stand together.
inline constexpr int sequence_bits = 23;
constexpr Id journal_key(Id run, int sequence = 0) { return run << sequence_bits | sequence; }

// Stored values may sit a few levels inside a line or a list, on top of their own depth.
inline constexpr std::size_t max_stored_depth = 4 * max_json_depth;

// New entries, with the rows by which the answers among them are found.
class JournalWriter {
 public:
  JournalWriter();

  // `item` is that of the entry's run. The entry must outlive the writer.
  void add(const OpenSet& set, Id item, const core::Entry& entry);
  void insert(Sql& sql) const;

  std::int64_t shared_answers() const { return index_.shared_answers(); }

 private:
  TableWriter rows_;
  AnswerIndexWriter index_;
};

// Writes entries of format 1 again, now that they have labels. Each comes with the item of its run.
void store_labels(Sql& sql, const OpenSet& set, std::span<const std::pair<Id, core::Entry>> entries);

// The entries of the runs `first` to `last`, in order.
void read_journal(Sql& sql, const Key& key, Id first, Id last,
                  const std::function<void(core::Entry)>& reader);

// Those of the entries with these keys that still hold a labelled answer. One that cannot be decrypted is
// left out, so that damage to an old run set costs a new one a call and no more.
void read_answers(Sql& sql, const Key& key, std::span<const Id> keys,
                  const std::function<void(core::Entry)>& reader);

// The model that gave the first answer in the journals of the runs from `first` to `last`, if any has one.
std::optional<std::string> find_first_model(Sql& sql, Id first, Id last);

struct CallTime {
  int step = 0;
  std::string product;  // empty for a tool
  Instant sent_at;
  Instant answered_at;
};

// The first `limit` calls that the runs `first` to `last` paid for. It decrypts nothing.
std::vector<CallTime> read_call_times(Sql& sql, Id first, Id last, std::int64_t limit);

std::optional<int> find_step_of_entry(Sql& sql, Id key);

}  // namespace otium::store
