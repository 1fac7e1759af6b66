#include "store/lineage.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "store/named_numbers.h"
#include "store/retention.h"
#include "store/sql/key_list.h"
#include "store/tables/run_queries.h"
#include "store/tables/runs.h"
#include "store/vault.h"

namespace otium::store {
namespace {

// `origin` with the continuations that `is_wanted` accepts, and theirs.
Lineage trace_from(Sql& sql, const RunSet& origin, const std::function<bool(const RunSet&)>& is_wanted) {
  Lineage lineage{.origin = origin};
  std::set<Id> members{origin.id};
  for (RunSet& later :
       select_run_sets(sql, "job_id = $1 AND id > $2 ORDER BY id", {origin.job(), origin.id})) {
    if (!later.is_continuation() || !members.contains(later.source.value()) || !is_wanted(later)) continue;
    members.insert(later.id);
    lineage.continuations.push_back(std::move(later));
  }
  return lineage;
}

std::optional<std::string> read_result(Sql& sql, const Key& key, Id run) {
  const auto sealed = sql.scalar<std::string>("SELECT sealed FROM results WHERE id = $1", {run});
  if (!sealed) return std::nullopt;
  return unseal(key, *sealed, result_place(run));
}

// The last run of a page whose latest lines take a few megabytes, or of its first run alone.
Id end_of_results_page(Sql& sql, Id first, const std::vector<Id>& latest) {
  static const KeyListStatement select(
      "SELECT k.column2, length(sealed) FROM {keys} AS k CROSS JOIN results WHERE id = k.column1");
  constexpr std::int64_t bytes_in_page = 2 << 20;
  std::vector<KeyListStatement::Key> continued;
  for (Id run = first; const Id later : latest) {
    if (later != run) continued.emplace_back(later, run);
    ++run;
  }
  std::vector<std::int64_t> sizes(latest.size());
  select.run(sql, continued, {}, [&](Row& row) {
    const Id run = row.next<Id>();
    row.into(sizes[static_cast<std::size_t>(run - first)]);
  });
  std::size_t count = 0;
  for (std::int64_t bytes = 0; count < sizes.size() && bytes < bytes_in_page; ++count) bytes += sizes[count];
  return first + static_cast<Id>(count) - 1;
}

}  // namespace

Lineage trace_chain(Sql& sql, const RunSet& set) {
  return trace_from(sql, find_run_set(sql, set.first_set()).value(),
                    [&](const RunSet& later) { return has_content(sql, later); });
}

Lineage trace_for_set_steps(Sql& sql, const RunSet& set) {
  const auto had_results = [&](const RunSet& other) {
    return other.id == set.id ||
           (!other.content_deleted_at && other.ended_at.value_or(never) <= set.created_at);
  };
  RunSet origin = set;
  while (origin.is_continuation()) {
    RunSet source = find_run_set(sql, origin.source.value()).value();
    if (!had_results(source)) break;
    origin = std::move(source);
  }
  if (origin.id == set.id) return {.origin = set};
  return trace_from(sql, origin, had_results);
}

// Follows all the page's runs together, one continuation further in each round.
std::vector<Id> latest_runs(Sql& sql, const Lineage& lineage, Id first, Id last) {
  static const KeyListStatement select(with_numbers(R"(
      SELECT k.column2, r.id, r.run_set_id FROM {{keys}} AS k CROSS JOIN runs r
      WHERE r.source_run_id = k.column1 AND r.status >= {succeeded})"));
  std::vector<Id> latest(static_cast<std::size_t>(last - first + 1));
  std::iota(latest.begin(), latest.end(), first);
  if (lineage.continuations.empty()) return latest;

  std::vector<KeyListStatement::Key> to_follow;  // a run, and its place in `latest`
  to_follow.reserve(latest.size());
  for (const Id run : latest) to_follow.emplace_back(run, run - first);
  while (!to_follow.empty()) {
    const std::vector<KeyListStatement::Key> round = std::exchange(to_follow, {});
    select.run(sql, round, {}, [&](Row& row) {
      const Id place = row.next<Id>();
      const Id run = row.next<Id>();
      if (!std::ranges::binary_search(lineage.continuations, row.next<Id>(), {}, &RunSet::id)) return;
      latest[static_cast<std::size_t>(place)] = run;
      to_follow.emplace_back(run, place);
    });
  }
  return latest;
}

Id read_latest_results(Sql& sql, const Key& key, const Lineage& lineage, Id first,
                       const std::function<void(Id, std::string_view)>& reader) {
  constexpr Id runs_in_page = 2048;
  const std::vector<Id> latest =
      latest_runs(sql, lineage, first, std::min(first + runs_in_page - 1, lineage.origin.last_item()));
  return read_results(sql, key, first, end_of_results_page(sql, first, latest),
                      [&](Id run, std::string_view line, bool) {
                        const Id later = latest[static_cast<std::size_t>(run - first)];
                        const std::optional<std::string> later_line =
                            later == run ? std::nullopt : read_result(sql, key, later);
                        reader(run, later_line ? std::string_view(*later_line) : line);
                      });
}

std::string read_latest_set_result(Sql& sql, const Key& key, const Lineage& lineage) {
  for (const RunSet& set : std::views::reverse(lineage.continuations)) {
    if (auto line = read_result(sql, key, set.set_run())) return *std::move(line);
  }
  return read_result(sql, key, lineage.origin.set_run()).value_or("");
}

}  // namespace otium::store
