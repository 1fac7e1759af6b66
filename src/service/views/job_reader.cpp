#include "service/views/job_reader.h"

#include <algorithm>

#include "service/ownership.h"
#include "store/tables/journal.h"
#include "store/tables/run_queries.h"
#include "tables/cell.h"

namespace otium::service {
namespace {

constexpr std::size_t most_input_columns = 200;

std::string pending_line(const std::string& custom_id) {
  return Json::object({{"custom_id", custom_id}, {"status", "pending"}, {"nodes", Json::object()}}).dump() +
         '\n';
}

}  // namespace

Result<OpenJob> open_job(const Context& context, store::Sql& sql, Id account, Id run_set, bool whole) {
  const store::RunSet named = TRY(find_own_set(sql, account, run_set));
  OpenJob job{.lineage = whole ? store::trace_chain(sql, named) : store::Lineage{named}};
  TRY(require_content(sql, job.lineage.origin));
  job.origin = open_without_assets(context, sql, job.lineage.origin);
  job.table = store::read_table(sql, job.origin.key, job.origin.row.id);
  return job;
}

tables::Item JobItem::parse(bool with_input) const {
  const auto parsed = [](std::string_view json) {
    return json.empty() ? Json() : parse_json(json, store::max_stored_depth).value_or(Json());
  };
  return {.custom_id = custom_id, .input = with_input ? parsed(input) : Json(), .cells = parsed(cells)};
}

Result<std::optional<JobItem>> JobReader::next() {
  while (items_.empty() && next_input_ <= job_.origin.row.last_item())
    TRY(next_input_ == next_line_ ? read_lines() : read_inputs());
  if (items_.empty()) return std::nullopt;
  JobItem item = std::move(items_.front());
  items_.pop_front();
  while (!lines_.empty() && lines_.front().first < item.run) lines_.pop_front();
  item.has_ended = !lines_.empty() && lines_.front().first == item.run;
  item.line = item.has_ended ? std::move(lines_.front().second) : pending_line(item.custom_id);
  return item;
}

Result<> JobReader::read_lines() {
  next_line_ = TRY(context_.database.read([&](store::Sql& sql) -> Result<Id> {
    TRY(require_content(sql, job_.origin.row));
    lines_.clear();
    return store::read_latest_results(sql, job_.origin.key, job_.lineage, next_line_,
                                      [&](Id run, std::string_view line) { lines_.emplace_back(run, line); });
  }));
  return {};
}

// Inputs may be far larger than their lines, so a page of lines may take several of these.
Result<> JobReader::read_inputs() {
  next_input_ = TRY(context_.database.read([&](store::Sql& sql) -> Result<Id> {
    TRY(require_content(sql, job_.origin.row));
    items_.clear();
    const Id last = store::end_of_inputs_page(sql, next_input_, next_line_ - 1);
    store::read_inputs(sql, job_.origin.key, next_input_, last, [&](Id run, store::StoredInput stored) {
      items_.push_back({.run = run,
                        .custom_id = std::string(stored.custom_id),
                        .input = std::string(stored.input),
                        .cells = std::string(stored.cells)});
    });
    return last + 1;
  }));
  return {};
}

Json InputColumns::cells_of(const Json& input) {
  Json::Array cells;
  const auto place = [&](const std::string& name, const Json& value) {
    const auto column = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    if (column == most_input_columns) return;
    if (column == names_.size()) names_.push_back(name);
    cells.resize(std::max(cells.size(), column + 1));
    cells[column] = tables::Cell{value}.pack();
  };
  for (const auto& [name, value] : input.members()) place(name, value);
  if (!input.is_object() && !input.is_null()) place("input", input);
  return cells;
}

}  // namespace otium::service
