#include "service/submit/table_file.h"

#include <re2/re2.h>

#include "service/stored_table.h"
#include "service/submit/files.h"
#include "tables/formats.h"
#include "tables/read_ahead.h"
#include "tables/spool.h"

namespace otium::service {
namespace {

// The reader's remedies name `otiumctl`'s flags, for each of which a request has a field.
Error as_refusal(Error error) {
  if (error.code == "file_error") error.fault = Fault::unavailable;  // its temporary files are ours
  if (error.fault != Fault::invalid && error.fault != Fault::too_large) return error;
  RE2::GlobalReplace(&error.message, "--(sheet|decimal|dates)\\b", "`\\1`");
  RE2::GlobalReplace(&error.message, "--id-column", "`id_column`");
  return refuse({std::move(error.code), std::move(error.message)}).error();
}

tables::ItemSource while_wanted(tables::ItemSource items, const std::function<bool()>& is_wanted) {
  return [items = std::move(items), &is_wanted]() -> Result<std::optional<tables::Item>> {
    if (!is_wanted()) return fail(Fault::unavailable, "submission_interrupted", "The check was stopped.");
    return items();
  };
}

Result<tables::Spool> spool_table(const Context& context, const store::FileRecord& file,
                                  const plan::Plan& plan, const TableRequest& table,
                                  const std::function<bool()>& is_wanted) {
  tables::ReadOptions options = tables::read_options_for(plan);
  options.id_column = table.id_column;
  options.conventions = table.conventions;
  options.sheet = table.sheet;
  tables::ItemFile items = TRY(tables::open_items(read_file(context, file), file.filename, options));
  items.items = while_wanted(std::move(items.items), is_wanted);
  tables::Spool spool = TRY(tables::Spool::fill(std::move(items), plan, {.workflow = plan.name}));
  if (table.sample) return spool.sample(*table.sample, /*seed=*/0);
  return spool;
}

}  // namespace

Result<Draft> draft_table(const Context& context, Id account, const BatchRequest& request,
                          const std::optional<std::string>& request_key) {
  const plan::Window window = TRY(find_window(context, request.completion_window));
  TRY(find_input_file(context, account, request));
  const ResolvedWorkflow workflow = TRY(resolve_workflow(context, account, request.table.value().workflow));
  Draft draft = TRY(draft_workflow(context, account, workflow, window));
  TRY(apply_request(draft, request, request_key));
  return draft;
}

Result<ReadTable> read_table_file(const Context& context, Draft draft, const BatchRequest& request,
                                  const std::function<bool()>& is_wanted) {
  const store::FileRecord file = TRY(find_input_file(context, draft.row.account, request));
  tables::Spool spool = TRY(spool_table(context, file, *draft.terms.plan, request.table.value(), is_wanted)
                                .transform_error(as_refusal));
  draft.table = describe_table(spool.report.file);
  draft.table.set("reading", reading_of(request.table.value()));
  const auto purpose = draft.row.request_key ? SetBuilder::Purpose::stage : SetBuilder::Purpose::estimate;
  auto builder = std::make_unique<SetBuilder>(context, std::move(draft));
  TRY(builder->begin(purpose, spool.report.items));
  TRY(builder->add_items([&]() -> Result<tables::ItemSource> {
    return while_wanted(tables::read_ahead(TRY(spool.items_with_cells())), is_wanted);
  }));
  return ReadTable{std::move(builder), std::move(spool.report)};
}

}  // namespace otium::service
