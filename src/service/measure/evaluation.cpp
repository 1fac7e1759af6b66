#include "service/measure/evaluation.h"

#include <algorithm>

#include <fmt/core.h>

#include "eval/scorer.h"
#include "service/ownership.h"
#include "service/views/export_table.h"
#include "service/views/progress.h"
#include "store/tables/run_queries.h"
#include "tables/text_lines.h"

namespace otium::service {
namespace {

Failure other_items() {
  return fail(Fault::invalid, "different_items",
              "The run sets must have the same items in the same order. Submit one table, or one `sample` of "
              "it, to each.",
              "run_sets");
}

// What an earlier set of the job bought and a continuation took over is counted once.
Result<eval::Variant> describe_variant(const Context& context, const SpooledResults& job) {
  const store::RunSet& first = job.sets.front();
  if (!job.plan)
    return fail(Fault::invalid, "not_a_workflow", "An ordinary batch has no steps to score.", "run_sets");
  return context.database.read([&](store::Sql& sql) -> Result<eval::Variant> {
    eval::Variant variant{.workflow = fmt::format("{}@{}", job.plan->name,
                                                  store::read_pins(sql, first).workflow_version.value_or(0)),
                          .items = first.total};
    for (const store::RunSet& set : job.sets) {
      if (!set.ended_at)
        return fail(Fault::conflict, "still_running", "A run set has not ended. Wait for it, or cancel it.");
      variant.is_unpriced |= set.prices.find_unpriced(job.plan->steps) != nullptr;
      variant.spent += store::read_cost(sql, set.id);
    }
    variant.cost = variant.spent;
    for (const store::StepCount& count : store::read_step_counts(sql, first.id))
      variant.cost += count.savings.saved;
    return variant;
  });
}

using LabelColumns = std::vector<std::optional<std::size_t>>;  // by question

Result<LabelColumns> find_label_columns(const tables::FileInfo& file,
                                        const std::vector<eval::Question>& questions) {
  LabelColumns columns;
  for (const auto& [path, column] : questions) {
    if (column && file.name.empty()) {
      return fail(
          Fault::invalid, "not_a_table",
          "The first run set was not submitted as a table, so it has no labels. Upload the table, and "
          "create the batch with `workflow`.",
          "run_sets");
    }
    columns.emplace_back();
    if (column) columns.back() = TRY(tables::find_column(file, *column, "`expect`"));
  }
  return columns;
}

std::vector<std::string> labels_of(const tables::Item& item, const LabelColumns& columns) {
  std::vector<std::string> labels;
  for (const std::optional<std::size_t> column : columns)
    labels.push_back(column ? tables::text_of_cell(item, *column) : "");
  return labels;
}

}  // namespace

Result<eval::Report> evaluate_run_sets(const Context& context, Id account, const std::vector<Id>& run_sets,
                                       const std::vector<eval::Question>& questions) {
  eval::Scorer scorer(questions, {tables::DecimalMark::probably_point});
  std::vector<SpooledResults> jobs;
  for (const Id run_set : run_sets) {
    const SpooledResults& job =
        jobs.emplace_back(TRY(spool_results(context, account, run_set, {.is_whole = true})));
    const eval::Variant variant = TRY(describe_variant(context, job));
    TRY(scorer.add_variant(variant, *job.plan));
    if (job.items.report.items != jobs.front().items.report.items) return other_items();
  }
  tables::Spool& rows = jobs.at(0).items;
  const LabelColumns columns = TRY(find_label_columns(rows.report.file, questions));
  TRY(rows.for_each([&](const tables::Item& item) {
    scorer.check_labels(item.custom_id, labels_of(item, columns));
    return Result<>();
  }));
  TRY(scorer.require_sound_labels());

  std::vector<tables::JsonLines> outputs;
  outputs.reserve(jobs.size());
  for (SpooledResults& job : jobs) outputs.emplace_back(TRY(job.output_lines.source_from_start()));
  TRY(rows.for_each([&](const tables::Item& item) -> Result<> {
    std::vector<Json> lines;
    for (tables::JsonLines& output : outputs) {
      if (lines.emplace_back(TRY(output.next()).value_or(Json()))["custom_id"].text() != item.custom_id)
        return other_items();
    }
    scorer.score(labels_of(item, columns), lines);
    return {};
  }));
  eval::Report report = scorer.finish();
  report.has_example_prices = context.config.catalog.has_example_prices;
  report.is_simulated = std::ranges::any_of(context.config.pools, &config::Pool::is_simulated);
  return report;
}

}  // namespace otium::service
