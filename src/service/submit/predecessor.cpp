#include "service/submit/predecessor.h"

#include "service/ownership.h"
#include "store/tables/run_queries.h"

namespace otium::service {

Result<> for_each_run(const Context& context, const store::OpenSet& set, Id first, Id last,
                      const std::function<Result<>(store::StoredRun&)>& visit) {
  while (first <= last) {
    auto page = TRY(context.database.read([&](store::Sql& sql) -> Result<std::vector<store::StoredRun>> {
      TRY(require_content(sql, set.row));
      return store::read_runs(sql, set, first, store::end_of_page(sql, first, last));
    }));
    if (page.empty()) break;
    first = page.back().run.id + 1;
    for (store::StoredRun& run : page) TRY(visit(run));
  }
  return {};
}

std::optional<store::RunSet> find_successor(store::Sql& sql, const store::RunSet& source,
                                            const std::string& key) {
  std::vector<store::RunSet> sets = store::select_run_sets(
      sql, "account_id = $1 AND request_key = $2 AND source_run_set_id = $3 ORDER BY id DESC LIMIT 1",
      {source.account, key, source.id});
  if (sets.empty()) return std::nullopt;
  return std::move(sets.front());
}

Result<Successor> read_successor(const Context& context, const store::RunSet& successor, bool existing) {
  return context.database.read([&](store::Sql& sql) {
    return Successor{
        .run_set = successor.id,
        .source = successor.source.value(),
        .existing = existing,
        .held_runs = store::read_run_counts(sql, successor.id).with(core::RunStatus::held),
        .report = store::read_note(sql, context.vault.account_key(sql, successor.account), successor.id)};
  });
}

}  // namespace otium::service
