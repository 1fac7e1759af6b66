#include "service/submit/items.h"

#include "service/admin/workflows.h"

namespace otium::service {
namespace {

Result<std::unique_ptr<SetBuilder>> begin_set(const Context& context, Id account, const ItemsRequest& request,
                                              SetBuilder::Purpose purpose) {
  const plan::Window window = TRY(find_window(context, request.completion_window));
  const ResolvedWorkflow workflow = TRY(resolve_workflow(context, account, request.workflow));
  Draft draft = TRY(draft_workflow(context, account, workflow, window));
  draft.row.request_key = request.request_key;
  draft.row.reuses_account = request.reuse;
  draft.row.is_disposable = request.is_disposable;
  draft.row.first_set_id = request.first_set;
  draft.row.max_cost = request.max_cost;
  draft.row.shortcut_mode = request.shortcut_mode;
  draft.terms.reuse.requires_latest_model = request.requires_latest_model;

  auto builder = std::make_unique<SetBuilder>(context, std::move(draft));
  TRY(builder->begin(purpose, max_runs_in_set));
  return builder;
}

Result<std::unique_ptr<SetBuilder>> read_items(const Context& context, Id account,
                                               const ItemsRequest& request, SetBuilder::Purpose purpose,
                                               const SetBuilder::Items& items) {
  auto builder = TRY(begin_set(context, account, request, purpose));
  TRY(builder->add_items(items));
  if (builder->runs() == 0) return refuse({"empty_file", "The file has no items."});
  TRY(builder->require_a_valid_input());
  return builder;
}

}  // namespace

Result<Submission> submit_items(const Context& context, Id account, const ItemsRequest& request,
                                const SetBuilder::Items& items) {
  const auto builder = TRY(read_items(context, account, request, SetBuilder::Purpose::stage, items));
  const std::int64_t held_runs = TRY(builder->accept([](store::Sql&) { return Result<>(); }));
  return Submission{.run_set = builder->set().row.id,
                    .runs = builder->runs(),
                    .invalid_inputs = builder->invalid_inputs(),
                    .held_runs = held_runs,
                    .reused_steps = builder->reused_steps(),
                    .open_steps = builder->open_steps()};
}

Result<estimate::Totals> estimate_items(const Context& context, Id account, const ItemsRequest& request,
                                        const SetBuilder::Items& items) {
  const auto builder = TRY(read_items(context, account, request, SetBuilder::Purpose::estimate, items));
  for (int step = 0; request.has_set_step_answers && step < builder->set().terms.step_count(); ++step)
    builder->leave_out_set_step(step);
  return TRY(builder->measured_estimate()).totals;
}

Result<std::optional<ReplayedItem>> replay_item(const Context& context, Id account, ItemsRequest request,
                                                const SetBuilder::Items& items, std::string_view custom_id) {
  request.first_set = 0;
  const auto builder = TRY(begin_set(context, account, request, SetBuilder::Purpose::estimate));
  std::optional<Replay> replay = TRY(builder->replay_item(items, custom_id));
  if (!replay) return std::nullopt;
  return ReplayedItem{builder->set().terms, std::move(replay->run), std::move(replay->journal)};
}

}  // namespace otium::service
