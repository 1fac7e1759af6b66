#include "store/resolved_models.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace otium::store {
namespace {

struct ModelRecord {
  ResolvedModel model;
  Instant resolved_at;
  bool is_superseded = false;
  bool is_accepted = false;
};

// `clause` follows `FROM resolved_models m`. The records are ordered by answerer, and its current model is
// first.
std::vector<ModelRecord> select_model_records(Sql& sql, std::string_view clause, Values values) {
  std::string select =
      "SELECT m.answerer, m.model, m.resolved_at, m.is_superseded, m.is_accepted FROM resolved_models m ";
  select.append(clause).append(" ORDER BY m.answerer, m.resolved_at DESC");
  return sql.all(select, values, [](Row& row) {
    ModelRecord record;
    row.into(record.model.answerer, record.model.name, record.resolved_at, record.is_superseded,
             record.is_accepted);
    return record;
  });
}

std::vector<ModelRecord> read_run_set_models(Sql& sql, Id run_set) {
  return select_model_records(sql, R"(
      JOIN run_set_models u ON u.answerer = m.answerer AND u.model = m.model
      JOIN run_sets s ON s.id = u.run_set_id AND s.account_id = m.account_id WHERE u.run_set_id = $1)",
                              {run_set});
}

bool has_same_answerer(const ModelRecord& left, const ModelRecord& right) {
  return left.model.answerer == right.model.answerer;
}

}  // namespace

std::optional<ResolvedModel> find_resolved_model(const core::Entry& entry) {
  if (!entry.label || !entry.label->names_model || !entry.attempt) return std::nullopt;
  return ResolvedModel{entry.label->answerer, excerpt(entry.attempt->model)};
}

void ResolvedModelWriter::add_entry(const core::Entry& entry) {
  std::optional<ResolvedModel> model = entry.inherited_from == 0 ? find_resolved_model(entry) : std::nullopt;
  if (!model) return;
  Sighting& sighting = sightings_[*std::move(model)];
  sighting.first_received_at = std::min(sighting.first_received_at, entry.at);
  sighting.last_sent_at = std::max(sighting.last_sent_at, entry.attempt->sent_at);
}

// A known model becomes current again only through a call that was sent after the last change. So a slow
// call or a provider batch from before the change does not revert it.
std::vector<ModelChange> ResolvedModelWriter::write(Sql& sql, Id account) const {
  std::vector<std::pair<ResolvedModel, Sighting>> sightings(sightings_.begin(), sightings_.end());
  std::ranges::stable_sort(sightings, {}, [](const auto& entry) { return entry.second.first_received_at; });
  std::vector<ModelChange> changes;
  for (const auto& [model, sighting] : sightings) {
    const std::vector<ModelRecord> known =
        select_model_records(sql, "WHERE m.account_id = $1 AND m.answerer = $2", {account, model.answerer});
    Instant resolved_at = sighting.first_received_at;
    if (!known.empty()) {
      const ModelRecord& current = known.front();
      const bool is_late = sighting.last_sent_at <= current.resolved_at &&
                           std::ranges::contains(known, model, &ModelRecord::model);
      if (current.model == model || is_late) continue;
      resolved_at = std::max(resolved_at, current.resolved_at + Duration(1));
      changes.push_back({current.model.name, model.name});
    }
    sql.execute(
        R"(INSERT INTO resolved_models (account_id, answerer, model, resolved_at) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (account_id, answerer, model) DO UPDATE SET resolved_at = $4, is_superseded = 0)",
        {account, model.answerer, model.name, resolved_at});
  }
  return changes;
}

void supersede_previous_models(Sql& sql, Id account) {
  for (const auto& [answerer, name] : read_superseded_models(sql, account, /*includes_previous=*/true)) {
    sql.execute(R"(UPDATE resolved_models SET is_superseded = 1, is_accepted = 0
                   WHERE account_id = $1 AND answerer = $2 AND model = $3)",
                {account, answerer, name});
  }
}

void accept_models(Sql& sql, Id account, Id run_set) {
  for (const ModelRecord& record : read_run_set_models(sql, run_set)) {
    sql.execute(
        "UPDATE resolved_models SET is_accepted = 1 WHERE account_id = $1 AND answerer = $2 AND model = $3",
        {account, record.model.answerer, record.model.name});
  }
}

std::set<ResolvedModel> read_superseded_models(Sql& sql, Id account, bool includes_previous) {
  const std::vector<ModelRecord> records = select_model_records(sql, "WHERE m.account_id = $1", {account});
  std::set<ResolvedModel> superseded;
  for (const auto& group : records | std::views::chunk_by(has_same_answerer)) {
    for (const ModelRecord& record : group | std::views::drop(1)) {
      if (record.is_superseded || includes_previous) superseded.insert(record.model);
    }
  }
  return superseded;
}

void add_run_set_model(Sql& sql, Id run_set, const ResolvedModel& model) {
  sql.execute("INSERT INTO run_set_models VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
              {run_set, model.answerer, model.name});
}

bool has_superseded_model(Sql& sql, Id run_set) {
  return std::ranges::any_of(read_run_set_models(sql, run_set), &ModelRecord::is_superseded);
}

std::vector<ModelChange> find_model_conflicts(Sql& sql, Id run_set) {
  const std::vector<ModelRecord> records = read_run_set_models(sql, run_set);
  std::vector<ModelChange> conflicts;
  for (const auto& group : records | std::views::chunk_by(has_same_answerer)) {
    if (group.size() > 1 && !std::ranges::all_of(group, &ModelRecord::is_accepted))
      conflicts.push_back({group[1].model.name, group[0].model.name});
  }
  return conflicts;
}

bool has_live_model_conflict(Sql& sql) {
  const std::vector<Id> run_sets =
      sql.all("SELECT id FROM run_sets WHERE ended_at IS NULL AND cancelled_at IS NULL", {},
              [](Row& row) { return row.next<Id>(); });
  return std::ranges::any_of(run_sets,
                             [&](Id run_set) { return !find_model_conflicts(sql, run_set).empty(); });
}

}  // namespace otium::store
