#include "store/tables/runs.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "store/fields.h"
#include "store/named_numbers.h"
#include "store/tables/journal.h"

namespace otium::store {
namespace {

StoredRun read_run(Row& row, const OpenSet& set) {
  const auto sealed_input = row.next<std::string_view>();
  StoredRun stored;
  core::Run& run = stored.run;
  core::RunState& state = run.state;
  row.into(run.id, stored.slice, stored.source, state.status, state.outcome, state.started, state.cancelling,
           state.reserved, state.needs, state.cost, state.parked_for, state.since);
  run.is_set_run = run.id == set.row.set_run();
  const auto item = row.next<std::optional<Id>>();
  run.item = run.is_set_run ? set_run_item : item.value_or(run.id);
  run.has_past = run.is_set_run ? set.row.source || set.row.reuses_account : item.has_value();
  run.prepare(set.terms);

  const std::string content = unseal(set.key, sealed_input, run.id);
  std::string_view fields = content;
  run.custom_id = take_field(fields);
  run.input = parse_json(take_field(fields), max_stored_depth).value_or(Json());
  run.input_problem = take_field(fields);
  stored.cells = take_field(fields);
  stored.input_bytes = content.size();
  return stored;
}

// An entry that names no task of the plan would be folded into memory that is not the run's.
void fold_entry(StoredRun& stored, const OpenSet& set, core::Entry entry) {
  const auto most_tasks = [](const plan::Step& step) {
    return step.repeat == plan::Repeat::reduce ? plan::most_tasks : step.max_tasks;
  };
  if (entry.task.step < 0 || entry.task.step >= set.terms.step_count() ||
      entry.task.element >= most_tasks(set.terms.step(entry.task.step))) {
    abort_as_damaged("a stored answer belongs to no step of its workflow");
  }
  stored.run.apply(set.terms,
                   stored.journal.emplace_back(std::make_shared<const core::Entry>(std::move(entry))));
}

// Reads the journal once for each stretch of consecutive runs.
void read_journals(Sql& sql, const OpenSet& set, std::span<StoredRun> runs) {
  while (!runs.empty()) {
    const Id first = runs.front().run.id;
    std::size_t count = 1;
    while (count < runs.size() && runs[count].run.id == runs[count - 1].run.id + 1) ++count;
    read_journal(sql, set.key, first, runs[count - 1].run.id, [&](core::Entry entry) {
      StoredRun& stored = runs[static_cast<std::size_t>(entry.run - first)];
      fold_entry(stored, set, std::move(entry));
    });
    runs = runs.subspan(count);
  }
}

std::vector<StoredRun> read_runs_where(Sql& sql, const OpenSet& set, Id first, Id last,
                                       std::string_view condition) {
  // Not a join: PostgreSQL takes a range of new keys for one row, and would compare each run with each input.
  const std::string select = fmt::format(R"(
      SELECT (SELECT sealed FROM inputs WHERE id = runs.id), id, slice_id, source_run_id, status, outcome, started,
             cancelling, reserved, needs, cost, parked_for, since, item
      FROM runs WHERE id BETWEEN $1 AND $2 AND {} ORDER BY id)",
                                         condition);
  std::vector<StoredRun> runs =
      sql.all(select, {std::max(first, set.row.first_run), std::min(last, set.row.set_run())},
              [&](Row& row) { return read_run(row, set); });
  read_journals(sql, set, runs);
  return runs;
}

}  // namespace

std::vector<StoredRun> read_runs(Sql& sql, const OpenSet& set, Id first, Id last) {
  return read_runs_where(sql, set, first, last, "true");
}

std::vector<StoredRun> read_live_runs(Sql& sql, const OpenSet& set, Id first, Id last) {
  static const std::string is_live = with_numbers("status < {succeeded}");
  return read_runs_where(sql, set, first, last, is_live);
}

std::vector<StoredRun> read_started_runs(Sql& sql, const OpenSet& set, Id first, Id last) {
  static const std::string has_started = with_numbers("(started = 1 OR status >= {succeeded})");
  return read_runs_where(sql, set, first, last, has_started);
}

std::optional<StoredRun> find_run(Sql& sql, const OpenSet& set, Id run) {
  std::vector<StoredRun> runs = read_runs(sql, set, run, run);
  if (runs.empty()) return std::nullopt;
  return std::move(runs.front());
}

std::string seal_input(const Key& key, Id run, std::string_view custom_id, std::string_view input,
                       std::string_view problem, std::string_view cells) {
  return key.seal(pack_fields({custom_id, input, problem, cells}), run);
}

RunWriter::RunWriter()
    : runs_("runs", {"id", "run_set_id", "slice_id", "custom_id_hash", "source_run_id", "item", "status",
                     "outcome", "started", "cancelling", "reserved", "needs", "cost", "parked_for", "since"}),
      inputs_("inputs", {"id", "sealed"}) {}

void RunWriter::add(const OpenSet& set, Id run, const Origin& origin, const core::RunState& state) {
  runs_.add({run, set.row.id, origin.slice, set.key.blind(origin.custom_id), origin.source, origin.item,
             state.status, state.outcome, state.started, state.cancelling, state.reserved, state.needs,
             state.cost, state.parked_for, state.since});
  inputs_.add({run, inputs_.keep(seal_input(set.key, run, origin.custom_id, origin.input, origin.problem,
                                            origin.cells))});
}

void RunWriter::insert(Sql& sql) const {
  runs_.insert(sql);
  inputs_.insert(sql);
}

}  // namespace otium::store
