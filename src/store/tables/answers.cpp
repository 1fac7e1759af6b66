#include "store/tables/answers.h"

#include <algorithm>
#include <limits>
#include <map>

#include "store/resolved_models.h"
#include "store/sql/key_list.h"
#include "store/tables/journal.h"

namespace otium::store {
namespace {

// Shared answers are found by their hash alone, and inserting scattered keys into a large table makes SQLite
// write a page for each. So they gather under one item, where a commit rewrites a few dozen pages at most,
// and move to the other in bulk.
constexpr Id shared_item = 0;
constexpr Id recent_shared_item = -1;
constexpr std::int64_t most_recent_answers = 32'768;

// Of one request, the newest. It is more than any policy's tries, and bounds what a lookup reads.
constexpr std::size_t most_answers_read = 64;

std::int64_t hash_of(const Key& key, const core::RequestId& request) {
  std::string text(request.digest.begin(), request.digest.end());
  if (request.copy > 0) text += std::to_string(request.copy);
  return key.blind(text);
}

struct Location {
  Id origin = 0;
  Id entry = 0;
};

// Reads the index for many queries at once, and each entry once however many of them it serves.
class AnswerSearch {
 public:
  AnswerSearch(Sql& sql, const OpenSet& set) : sql_(sql), set_(set) {}

  std::vector<core::StoredAnswers> run(std::span<const AnswerQuery> queries) {
    read_index(queries);
    std::vector<std::pair<std::vector<Id>, std::vector<Id>>> chosen;
    chosen.reserve(queries.size());
    for (const AnswerQuery& query : queries) chosen.push_back(choose_entries(query));
    read_entries();

    std::vector<core::StoredAnswers> found;
    found.reserve(queries.size());
    for (const auto& [own, shared] : chosen) found.push_back({entries_of(own), borrowed(entries_of(shared))});
    return found;
  }

 private:
  static std::vector<Id> shared_items(const AnswerQuery& query) {
    return query.shared ? std::vector{shared_item, recent_shared_item} : std::vector<Id>();
  }

  void read_index(std::span<const AnswerQuery> queries) {
    static const KeyListStatement select(R"(
        SELECT a.item, a.request, a.origin, a.entry FROM {keys} AS k CROSS JOIN answers a
        WHERE a.item = k.column1 AND a.request = k.column2 AND a.job BETWEEN $1 AND $2)",
                                         2);
    std::vector<KeyListStatement::Key> keys;
    for (const AnswerQuery& query : queries) {
      const std::int64_t request = hash_of(set_.key, query.request);
      for (const Id item : query.items) keys.emplace_back(item, request);
      for (const Id item : shared_items(query)) keys.emplace_back(item, request);
    }
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    const RunSet& row = set_.row;
    const Id first_job = row.reuses_account ? 0 : row.job();
    const Id last_job = row.reuses_account ? std::numeric_limits<Id>::max() : row.job();
    select.run(sql_, keys, {first_job, last_job}, [&](Row& found) {
      KeyListStatement::Key key;
      Location location;
      found.into(key.first, key.second, location.origin, location.entry);
      index_.emplace(key, location);
    });
  }

  // The newest copy of each answer that is under one of `items` and not yet among `origins`.
  std::vector<Id> newest_copies(const std::vector<Id>& items, std::int64_t request,
                                std::vector<Id>& origins) {
    std::vector<Location> locations;
    for (const Id item : items) {
      const auto [first, last] = index_.equal_range({item, request});
      for (auto at = first; at != last; ++at) locations.push_back(at->second);
    }
    std::ranges::sort(locations, std::greater{}, &Location::entry);
    std::vector<Id> copies;
    for (const auto& [origin, entry] : locations) {
      if (copies.size() == most_answers_read) break;
      if (std::ranges::contains(origins, origin)) continue;
      origins.push_back(origin);
      copies.push_back(entry);
      entries_.try_emplace(entry);
    }
    std::ranges::reverse(copies);
    return copies;
  }

  std::pair<std::vector<Id>, std::vector<Id>> choose_entries(const AnswerQuery& query) {
    const std::int64_t request = hash_of(set_.key, query.request);
    std::vector<Id> origins;
    std::vector<Id> own = newest_copies(query.items, request, origins);
    return {std::move(own), newest_copies(shared_items(query), request, origins)};
  }

  void read_entries() {
    std::vector<Id> keys;
    keys.reserve(entries_.size());
    for (const auto& [key, entry] : entries_) keys.push_back(key);
    if (keys.empty()) return;
    const std::set<ResolvedModel> superseded =
        read_superseded_models(sql_, set_.row.account, set_.terms.reuse.requires_latest_model);
    // The set's own answers always serve it, or equal requests would be sent again after each change.
    const auto is_superseded = [&](const core::Entry& entry) {
      const std::optional<ResolvedModel> model =
          superseded.empty() ? std::nullopt : find_resolved_model(entry);
      return model && entry.label->round != set_.row.id && superseded.contains(*model);
    };
    read_answers(sql_, set_.key, keys, [&](core::Entry entry) {
      if (is_superseded(entry)) return;
      const Id key = journal_key(entry.run, entry.sequence);
      if (entry.label->origin == 0) entry.label->origin = key;
      entries_[key] = std::make_shared<const core::Entry>(std::move(entry));
    });
  }

  core::Journal entries_of(const std::vector<Id>& keys) const {
    core::Journal entries;
    for (const Id key : keys) {
      if (const auto& entry = entries_.at(key)) entries.push_back(entry);
    }
    return entries;
  }

  core::Journal borrowed(core::Journal entries) {
    for (auto& entry : entries) {
      auto& copy = borrowed_[entry.get()];
      if (!copy) {
        core::Entry labelled = *entry;
        labelled.label->is_borrowed = true;
        copy = std::make_shared<const core::Entry>(std::move(labelled));
      }
      entry = copy;
    }
    return entries;
  }

  Sql& sql_;
  const OpenSet& set_;
  std::multimap<KeyListStatement::Key, Location> index_;      // by item and request
  std::map<Id, std::shared_ptr<const core::Entry>> entries_;  // null if deleted or superseded
  std::map<const core::Entry*, std::shared_ptr<const core::Entry>> borrowed_;
};

}  // namespace

AnswerQuery query_for(const core::Terms& terms, const core::Run& run, core::TaskId task) {
  AnswerQuery query{.request = run.task(task).request.value(),
                    .shared = core::shares_answers(terms, task.step)};
  if (run.has_past) query.items = {run.item};
  return query;
}

std::vector<core::StoredAnswers> find_answers(Sql& sql, const OpenSet& set,
                                              std::span<const AnswerQuery> queries) {
  return AnswerSearch(sql, set).run(queries);
}

AnswerIndexWriter::AnswerIndexWriter() : rows_("answers", {"item", "request", "job", "entry", "origin"}) {}

std::optional<std::int64_t> AnswerIndexWriter::add(const OpenSet& set, Id item, const core::Entry& entry) {
  const bool is_copy = entry.label && entry.label->origin != 0;
  if (!entry.label || (is_copy && set.row.is_disposable)) return std::nullopt;
  const std::int64_t request = hash_of(set.key, entry.label->request);
  const Id key = journal_key(entry.run, entry.sequence);
  rows_.add({item, request, set.row.job(), key, is_copy ? entry.label->origin : key});
  if (!is_copy && set.terms.step(entry.task.step).reuse == plan::Reuse::any) {
    rows_.add({recent_shared_item, request, set.row.job(), key, key});
    ++shared_answers_;
  }
  return request;
}

void merge_recent_answers(Sql& sql, std::int64_t inserted) {
  if (inserted == 0) return;
  const auto recent = sql.scalar(
      "UPDATE counters SET value = value + $1 WHERE name = 'recent_shared_answers' RETURNING value",
      {inserted});
  if (recent < most_recent_answers) return;
  sql.execute("UPDATE answers SET item = $1 WHERE item = $2", {shared_item, recent_shared_item});
  sql.execute("UPDATE counters SET value = 0 WHERE name = 'recent_shared_answers'");
}

void copy_answers(Sql& sql, std::span<const std::pair<Id, Id>> items) {
  static const KeyListStatement copy(R"(
      INSERT INTO answers SELECT k.column1, a.request, a.job, a.entry, a.origin
      FROM {keys} AS k CROSS JOIN answers a WHERE a.item = k.column2 ON CONFLICT DO NOTHING)");
  copy.run(sql, items);
}

void forget_answers(Sql& sql, Id first, Id last) {
  const Id from = journal_key(first);
  const Id until = journal_key(last + 1);
  // An item that is new among these runs also loses the rows that `copy_answers` gave it.
  sql.execute(R"(
      DELETE FROM answers WHERE item IN (SELECT coalesce(item, id) FROM runs WHERE id BETWEEN $1 AND $2 AND coalesce(item, id) > 0)
      AND entry < $4 AND (entry >= $3 OR item BETWEEN $1 AND $2))",
              {first, last, from, until});
  sql.execute(R"(
      DELETE FROM answers WHERE item IN ($1, $2, $3)
      AND request IN (SELECT request FROM journal WHERE id >= $4 AND id < $5) AND entry >= $4 AND entry < $5)",
              {shared_item, recent_shared_item, set_run_item, from, until});
}

}  // namespace otium::store
