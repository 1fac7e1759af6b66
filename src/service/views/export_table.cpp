#include "service/views/export_table.h"

#include "service/stored_table.h"
#include "service/views/job_reader.h"

namespace otium::service {

Result<SpooledResults> spool_results(const Context& context, Id account, Id run_set, ExportScope scope) {
  std::string set_line;
  OpenJob job = TRY(context.database.read([&](store::Sql& sql) -> Result<OpenJob> {
    OpenJob opened = TRY(open_job(context, sql, account, run_set, scope.is_whole));
    if (scope.is_whole) set_line = store::read_latest_set_result(sql, opened.origin.key, opened.lineage);
    return opened;
  }));
  const core::Terms& terms = job.origin.terms;
  const bool makes_cells = scope.has_all_inputs && job.table.is_null();
  tables::File lines = TRY(tables::File::temporary());
  JobReader reader(context, job, job.origin.row.first_run);
  InputColumns input_columns;
  const auto next_item = [&]() -> Result<std::optional<tables::Item>> {
    while (const std::optional<JobItem> stored = TRY(reader.next())) {
      if (!stored->has_ended && !scope.has_all_inputs) continue;
      TRY(lines.write(stored->line));
      tables::Item item = stored->parse(/*with_input=*/makes_cells || terms.plan->result != nullptr);
      if (makes_cells) item.cells = input_columns.cells_of(item.input);
      return item;
    }
    return std::nullopt;
  };
  tables::Spool items = TRY(tables::Spool::copy_of(next_item, file_info_of(job.table)));
  if (makes_cells) items.report.file.columns = input_columns.names();
  if (scope.has_all_inputs) items.report.file.is_json_lines = false;
  TRY(lines.write(set_line));
  std::vector<store::RunSet> sets = std::move(job.lineage.continuations);
  sets.insert(sets.begin(), job.lineage.origin);
  return SpooledResults{terms.is_ordinary() ? nullptr : terms.plan, std::move(sets), std::move(lines),
                        std::move(items)};
}

Result<Lines> export_table(const Context& context, Id account, Id run_set, ExportScope scope,
                           const tables::OutputFormat& format, tables::WriteOptions options) {
  SpooledResults spooled = TRY(spool_results(context, account, run_set, scope));
  if (!scope.is_whole && format.has_place_for_set_steps) {
    const std::string set_line = TRY(context.database.read([&](store::Sql& sql) {
      return store::read_latest_set_result(sql, context.vault.account_key(sql, account),
                                           {spooled.sets.front()});
    }));
    TRY(spooled.output_lines.write(set_line));
  }
  const auto table = std::make_shared<tables::File>(TRY(tables::File::temporary()));
  TRY(format.write({spooled.output_lines, spooled.plan.get(), &spooled.items, options}, table->sink()));
  TRY(table->rewind());
  return [table] { return table->source()(); };
}

}  // namespace otium::service
