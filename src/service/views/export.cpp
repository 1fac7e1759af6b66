#include "service/views/export.h"

#include <fmt/format.h>

#include "core/output.h"
#include "service/ownership.h"
#include "store/lineage.h"
#include "store/tables/run_queries.h"
#include "store/tables/runs.h"

namespace otium::service {
namespace {

// Appends the lines of the page that begins at `first`, and gives the run at which the next begins.
using PageWriter = std::function<Id(store::Sql& sql, Id first, std::string& lines)>;

Lines page_by_page(const Context& context, const store::RunSet& set, Id first, Id last,
                   PageWriter write_page) {
  return [&context, set, next = first, last,
          write_page = std::move(write_page)]() mutable -> Result<std::string> {
    std::string lines;
    while (lines.empty() && next <= last) {
      next = TRY(context.database.read([&](store::Sql& sql) -> Result<Id> {
        TRY(require_content(sql, set));
        return write_page(sql, next, lines);
      }));
    }
    return lines;
  };
}

// With `errors`, only the lines of an ordinary batch's error file, or only the others.
Result<Lines> export_results(const Context& context, Id account, Id run_set, std::optional<bool> errors) {
  return context.database.read([&](store::Sql& sql) -> Result<Lines> {
    const store::RunSet set = TRY(find_own_set(sql, account, run_set));
    TRY(require_content(sql, set));
    if (set.workflow_version) errors.reset();
    const Key key = context.vault.account_key(sql, account);
    const Id last = set.last_item();
    return page_by_page(context, set, set.first_run, last,
                        [key, last, errors](store::Sql& page, Id first, std::string& lines) {
                          return store::read_results(page, key, first, last,
                                                     [&](Id, std::string_view line, bool is_error) {
                                                       if (errors.value_or(is_error) == is_error)
                                                         lines += line;
                                                     });
                        });
  });
}

// A model's own response, a tool's or a person's output, or for a list one of these for each element.
std::string body_of_step(const core::Terms& terms, const store::StoredRun& stored, int step) {
  std::vector<std::string> bodies(
      terms.step(step).gives_list() ? stored.run.progress_of(step).elements.size() : 1, "null");
  for (const auto& entry : stored.journal) {
    if (entry->task.step != step || entry->status != StepStatus::succeeded) continue;
    if (entry->task.is_element() != terms.step(step).gives_list()) continue;
    bodies[std::max(entry->task.element, 0)] =
        entry->response.empty() ? entry->output.dump() : entry->response;
  }
  if (!terms.step(step).gives_list()) return std::move(bodies.front());
  return fmt::format("[{}]", fmt::join(bodies, ","));
}

std::string step_line(const core::Terms& terms, const store::StoredRun& stored, int step,
                      const PublicIds& ids) {
  const core::Run& run = stored.run;
  const StepResult& result = run.result(step);
  if (!has_ended(result.status)) return "";
  if (result.status == StepStatus::succeeded)
    return core::response_line(run, 200, body_of_step(terms, stored, step), ids);
  return core::error_line(run, name_of(result.reason), core::explain(*run.task({step}).last), ids);
}

}  // namespace

Result<Lines> export_output(const Context& context, Id account, Id run_set) {
  return export_results(context, account, run_set, std::nullopt);
}

Result<Lines> export_whole_output(const Context& context, Id account, Id run_set) {
  return context.database.read([&](store::Sql& sql) -> Result<Lines> {
    const store::Lineage lineage = store::trace_chain(sql, TRY(find_own_set(sql, account, run_set)));
    const store::RunSet& origin = lineage.origin;
    TRY(require_content(sql, origin));
    const auto write_page = [lineage, key = context.vault.account_key(sql, account)](
                                store::Sql& page, Id first, std::string& lines) {
      if (first <= lineage.origin.last_item()) {
        return store::read_latest_results(page, key, lineage, first,
                                          [&](Id, std::string_view line) { lines += line; });
      }
      lines += store::read_latest_set_result(page, key, lineage);
      return first + 1;
    };
    return page_by_page(context, origin, origin.first_run, origin.set_run(), write_page);
  });
}

Result<Lines> export_file(const Context& context, const store::FileRecord& file) {
  return export_results(context, file.account, file.run_set.value_or(0), file.errors);
}

Result<Lines> export_step(const Context& context, Id account, Id run_set, std::string_view node_key) {
  return context.database.read([&](store::Sql& sql) -> Result<Lines> {
    const store::OpenSet set = open_without_assets(context, sql, TRY(find_own_set(sql, account, run_set)));
    const int step = TRY(find_step(*set.terms.plan, node_key));
    TRY(require_content(sql, set.row));
    const bool of_set = set.terms.step(step).set_scope;
    const Id last = of_set ? set.row.set_run() : set.row.last_item();
    const auto write_page = [&context, set, step, last](store::Sql& page, Id first, std::string& lines) {
      const Id end = store::end_of_page(page, first, last);
      for (const store::StoredRun& run : store::read_runs(page, set, first, end)) {
        lines += step_line(set.terms, run, step, context.vault.ids());
      }
      return end + 1;
    };
    return page_by_page(context, set.row, of_set ? last : set.row.first_run, last, write_page);
  });
}

}  // namespace otium::service
