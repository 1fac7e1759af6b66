#include "store/shortcuts/shortcuts.h"

#include "store/shortcuts/state_json.h"

namespace otium::store {
namespace {

Shortcut read_shortcut(Row& row) {
  Shortcut shortcut;
  ShortcutFindings& findings = shortcut.findings;
  row.into(shortcut.run_set, shortcut.step, shortcut.revision, shortcut.arrived, shortcut.surveyed,
           shortcut.is_open, shortcut.is_abandoned, shortcut.digest, findings.audited, findings.disagreed,
           findings.most_wrong, findings.spared_calls);
  const Json rare = parse_json(row.next<std::string_view>()).value_or(Json());
  for (const Json& choice : rare.elements())
    findings.rare_choices.push_back(static_cast<std::size_t>(choice.integer().value_or(0)));
  return shortcut;
}

// `clause` is about `shortcuts c` and its `run_sets s`.
std::vector<Shortcut> select_shortcuts(Sql& sql, const std::string& clause, Values values) {
  return sql.all(R"(
      SELECT c.run_set_id, c.step, c.revision, c.arrived, c.surveyed, c.is_open, c.is_abandoned, c.digest,
             c.audited, c.disagreed, c.most_wrong, c.spared_calls, c.rare_choices
      FROM shortcuts c JOIN run_sets s ON s.id = c.run_set_id WHERE )" +
                     clause,
                 values, read_shortcut);
}

void raise_revision(Sql& sql, const Shortcut& shortcut) {
  sql.lock("engines");
  if (sql.execute("UPDATE shortcuts SET revision = $2 + 1 WHERE id = $1 AND revision = $2",
                  {shortcut.key(), shortcut.revision}) == 0) {
    throw Abort{
        {Fault::conflict, std::string(shortcut_outdated), "another keeper has moved the shortcut on"}};
  }
}

}  // namespace

void count_arrivals(Sql& sql, Id run_set, int step, std::int64_t runs) {
  sql.execute(R"(INSERT INTO shortcuts AS c (id, run_set_id, step, arrived) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (id) DO UPDATE SET arrived = c.arrived + $4)",
              {shortcut_key(run_set, step), run_set, step, runs});
}

std::vector<Shortcut> read_shortcuts(Sql& sql, Id run_set) {
  return select_shortcuts(sql, "c.id >= $1 AND c.id < $2 ORDER BY c.id",
                          {shortcut_key(run_set, 0), shortcut_key(run_set + 1, 0)});
}

std::vector<Shortcut> read_undecided_shortcuts(Sql& sql, Instant now) {
  return select_shortcuts(sql, R"(
      c.run_set_id IN (SELECT id FROM run_sets WHERE ended_at IS NULL) AND s.cancelled_at IS NULL
      AND s.expires_at > $1 AND c.is_abandoned = 0 AND (c.is_open = 1 OR c.arrived > c.surveyed) ORDER BY c.id)",
                          {now});
}

std::vector<Shortcut> find_shortcuts(Sql& sql, const RunSet& set, std::int64_t digest) {
  return select_shortcuts(sql, R"(
      c.digest = $1 AND s.account_id = $2 AND ($3 = 1 OR coalesce(s.job_id, s.id) = $4) ORDER BY c.id DESC LIMIT 16)",
                          {digest, set.account, set.reuses_account, set.job()});
}

std::vector<Shortcut> find_shortcuts_by_size(Sql& sql, const RunSet& set, std::int64_t row_count) {
  return select_shortcuts(sql, R"(
      c.digest IS NOT NULL AND s.total = $1 AND s.account_id = $2 AND ($3 = 1 OR coalesce(s.job_id, s.id) = $4)
      ORDER BY c.id DESC LIMIT 16)",
                          {row_count, set.account, set.reuses_account, set.job()});
}

ShortcutState read_state(Sql& sql, const Key& key, const Shortcut& shortcut) {
  const auto sealed = sql.scalar<std::string>("SELECT sealed FROM shortcuts WHERE id = $1", {shortcut.key()});
  if (!sealed) return {};
  return state_from_json(parse_json(unseal(key, *sealed, shortcut.key())).value_or(Json()));
}

void save_shortcut(Sql& sql, const Key& key, const Shortcut& shortcut, const ShortcutState& state) {
  const ShortcutFindings& findings = shortcut.findings;
  const Json rare = Json::Array(findings.rare_choices.begin(), findings.rare_choices.end());
  const Json answers = Json::Array(state.answers.begin(), state.answers.end());
  const std::string sealed = key.seal(to_json(state).dump(), shortcut.key());
  raise_revision(sql, shortcut);
  sql.execute(R"(
      UPDATE shortcuts SET surveyed = $2, is_open = $3, digest = $4, audited = $5, disagreed = $6, most_wrong = $7,
                           spared_calls = $8, rare_choices = $9, sealed = $10, sealed_answers = $11
      WHERE id = $1)",
              {shortcut.key(), shortcut.surveyed, shortcut.is_open, shortcut.digest, findings.audited,
               findings.disagreed, findings.most_wrong, findings.spared_calls, rare.dump(), Bytes{sealed},
               Bytes{key.seal(answers.dump(), -shortcut.key())}});
}

void abandon_shortcut(Sql& sql, const RunSet& set, const Shortcut& shortcut) {
  raise_revision(sql, shortcut);
  sql.execute("UPDATE shortcuts SET is_abandoned = 1 WHERE id = $1", {shortcut.key()});
  sql.execute("UPDATE slices SET wake_at = $3 WHERE id BETWEEN $1 AND $2",
              {set.first_run, set.last_item(), at_once});
}

bool is_standing_still(Sql& sql, const RunSet& set, Instant now) {
  return !sql.scalar(
             "SELECT id FROM slices WHERE id BETWEEN $1 AND $2 AND (owner IS NOT NULL OR wake_at <= $3) "
             "LIMIT 1",
             {set.first_run, set.last_item(), now}) &&
         !sql.scalar("SELECT step FROM provider_counts WHERE run_set_id = $1 LIMIT 1", {set.id});
}

void delete_shortcut_content(Sql& sql, const RunSet& set) {
  const Values keys{shortcut_key(set.id, 0), shortcut_key(set.id + 1, 0)};
  sql.execute(R"(UPDATE shortcuts SET digest = NULL, sealed = NULL, sealed_answers = NULL
                 WHERE id >= $1 AND id < $2)",
              keys);
  sql.execute("DELETE FROM shortcut_pages WHERE shortcut_id >= $1 AND shortcut_id < $2", keys);
}

}  // namespace otium::store
