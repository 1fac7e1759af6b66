#include <algorithm>

#include <fmt/core.h>

#include "base/files.h"
#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/eval/answer_table.h"
#include "cli/eval/html_report.h"
#include "cli/eval/labelled_rows.h"
#include "cli/eval/text_report.h"
#include "cli/exec/local_workflow.h"
#include "cli/exec/options.h"
#include "cli/item_options.h"
#include "cli/terminal.h"
#include "tables/formats.h"
#include "tables/text_lines.h"

namespace otium::cli {
namespace {

Result<std::vector<eval::Question>> read_questions(const Arguments& arguments) {
  std::vector<eval::Question> questions;
  for (const std::string& text : arguments.all("--expect")) {
    const std::size_t mark = text.find('=');
    if (mark == std::string::npos || mark == 0 || mark + 1 == text.size())
      return wrong_call(fmt::format("--expect takes STEP=COLUMN or STEP.FIELD=COLUMN, not \"{}\"", text));
    questions.push_back({text.substr(0, mark), text.substr(mark + 1)});
  }
  for (const std::string& path : arguments.all("--score")) questions.push_back({path});
  if (questions.empty()) return wrong_call("say what to measure, with --expect STEP=COLUMN or --score STEP");
  return questions;
}

Result<std::optional<double>> read_min_accuracy(const Arguments& arguments) {
  if (!arguments.has("--min-accuracy")) return std::nullopt;
  if (!arguments.has("--expect")) return wrong_call("--min-accuracy needs --expect");
  const std::string text = arguments.text("--min-accuracy");
  const std::optional<double> share =
      parse_json(text.starts_with('.') ? "0" + text : text).value_or(Json()).real();
  if (share >= 0 && share <= 1) return share;
  return wrong_call(fmt::format("--min-accuracy must be a share from 0 to 1, such as 0.9, not \"{}\"", text));
}

Result<> require_accuracy(const eval::Report& report, double least) {
  for (const eval::Variant& variant : report.variants) {
    for (std::size_t question = 0; question < report.questions.size(); ++question) {
      const eval::Accuracy& accuracy = variant.scores[question].accuracy;
      if (!report.questions[question].column || accuracy.share() >= least) continue;
      return fail(Fault::invalid, "accuracy_too_low",
                  fmt::format("{} is right in {} of {} with {}, which is below --min-accuracy {}",
                              report.questions[question].path, format_count(accuracy.correct),
                              counted(accuracy.total, "row"), variant.name(), least));
    }
  }
  return {};
}

// One `eval`: it checks all that it can, runs each variant in turn, and scores their outputs side by side.
class Evaluation {
 public:
  Evaluation(const Arguments& arguments, std::vector<eval::Question> questions,
             tables::Conventions conventions)
      : arguments_(arguments), questions_(std::move(questions)), scorer_(questions_, conventions) {}

  Result<> run() {
    std::vector<std::string> paths = arguments_.all("FILE");
    if (paths.size() < 2) return wrong_call("name one or more workflows, and then the file of items");
    if (tables::output_format_of(arguments_.text("--out")).check != nullptr)
      return wrong_call("--out writes .html, .csv, .tsv or JSON Lines here");
    for (const std::string& path : paths) TRY(check_out_path(arguments_, path));
    if (arguments_.text("--out") == "-")
      return wrong_call("the report goes to standard output, so --out needs a file");
    limits_ = TRY(Limits::read(arguments_));
    const std::optional<double> min_accuracy = TRY(read_min_accuracy(arguments_));
    const std::string items_path = paths.back();
    paths.pop_back();
    TRY(prepare(paths, items_path));

    for (std::size_t index = 0; index < variants_.size(); ++index) TRY(run_variant(index));
    const eval::Report report = TRY(score());
    if (!show_json(arguments_, to_json(report))) print_report(report);
    if (arguments_.has("--out")) note("wrote " + arguments_.text("--out"));
    return min_accuracy ? require_accuracy(report, *min_accuracy) : Result<>();
  }

 private:
  struct Variant {
    LocalWorkflow workflow;
    std::size_t rows = 0;  // its place in `rows_`
    std::optional<File> output_lines;
  };

  // The arguments, once for each --model, with its own --price.
  Result<std::vector<Arguments>> arguments_by_model() const {
    const std::vector<std::string> models = arguments_.all("--model");
    const std::vector<std::string> prices = arguments_.all("--price");
    if (prices.size() > 1 && prices.size() != models.size())
      return wrong_call("give --price once, or once for each --model");
    std::vector<Arguments> each(std::max<std::size_t>(models.size(), 1), arguments_);
    for (std::size_t index = 0; index < models.size(); ++index) {
      each[index].values["--model"] = {models[index]};
      if (prices.size() > 1) each[index].values["--price"] = {prices[index]};
    }
    return each;
  }

  // Each workflow reads the items by its own schema, and standard input can be read only once.
  Result<> prepare(const std::vector<std::string>& workflow_paths, const std::string& items_path) {
    File items = TRY(File::open(items_path));
    File copy = TRY(File::temporary());
    if (!is_folder(items_path)) TRY(items.copy_to(copy.sink()));
    for (const std::string& path : workflow_paths) {
      TRY(add_variants(path));
      rows_.push_back(TRY(LabelledRows::read(arguments_, copy, items.name(), *variants_.back().workflow.plan,
                                             path, questions_)));
      if (rows_.back().spool().report.items != rows_.front().spool().report.items) {
        return fail(
            Fault::invalid, "invalid_table",
            fmt::format("{} and {} find the header of {} in different rows; remove what stands above it",
                        workflow_paths.front(), path, items.name()));
      }
    }
    TRY(rows_.front().for_each([&](const LabelledRows::Row& row) {
      scorer_.check_labels(row.item.custom_id, row.labels);
      return Result<>();
    }));
    return scorer_.require_sound_labels();
  }

  Result<> add_variants(const std::string& path) {
    const std::vector<Arguments> by_model = TRY(arguments_by_model());
    LocalWorkflow workflow = TRY(LocalWorkflow::load(by_model.front(), path));
    workflow.tools = TRY(tool_urls_for(arguments_, *workflow.plan));
    for (const Arguments& arguments : by_model) {
      if (&arguments != &by_model.front()) workflow = TRY(workflow.with_models(arguments));
      eval::Variant named{.workflow = path};
      if (arguments.has("--model")) named.model = arguments.text("--model");
      TRY(scorer_.add_variant(std::move(named), *workflow.plan));
      variants_.push_back({workflow, rows_.size()});
    }
    return {};
  }

  // A variant that a limit stops would be scored on fewer rows than the others, so there is then no report.
  // A shortcut starts from scratch, or it would be scored on the answers of the variants before it.
  Result<> run_variant(std::size_t index) {
    Variant& variant = variants_[index];
    eval::Variant& scored = scorer_.variant(index);
    put(Stream::err, on_one_line(scored.name()) + "\n", Colour::bold);
    Workspace workspace = TRY(variant.workflow.open_workspace(core::ShortcutMode::from_scratch));
    LimitWatch watch(limits_);
    const auto money_left =
        limits_.max_cost ? std::optional(std::max(*limits_.max_cost - spent_, Money{})) : std::nullopt;
    const auto [id, report] =
        TRY(variant.workflow.run(workspace, rows_[variant.rows].spool(), watch, money_left));
    variant.workflow.print_summary(workspace, id, report);
    note("");
    TRY(watch.require_within_limits(report));

    spent_ += report.cost;
    scored.items = report.total;
    scored.spent = report.cost;
    scored.is_unpriced = report.is_unpriced;
    scored.has_example_prices = variant.workflow.has_example_prices();
    scored.shortcuts = report.shortcuts;
    scored.cost = report.cost + report.saved;
    File& output_lines = variant.output_lines.emplace(TRY(File::temporary()));
    return workspace.output(id)(output_lines.sink());
  }

  Result<eval::Report> score() {
    const std::string out = arguments_.text("--out");
    const bool is_html = extension_of(out) == ".html" || extension_of(out) == ".htm";
    std::optional<AnswerTable> table;
    if (!out.empty() && !is_html)
      table = TRY(AnswerTable::begin(out, scorer_.finish(), rows_.front().spool().report.file));
    Disagreements disagreements;
    std::vector<tables::JsonLines> outputs;
    outputs.reserve(variants_.size());
    for (Variant& variant : variants_) outputs.emplace_back(TRY(variant.output_lines->source_from_start()));

    TRY(rows_.front().for_each([&](LabelledRows::Row row) -> Result<> {
      std::vector<Json> lines;
      lines.reserve(outputs.size());
      for (tables::JsonLines& output : outputs) lines.push_back(TRY(output.next()).value());
      eval::MarkedRow marked = scorer_.score(std::move(row.labels), lines);
      if (table) return table->add(marked, row.item);
      if (is_html) disagreements.add(std::move(marked), row.item.input);
      return {};
    }));

    eval::Report report = scorer_.finish();
    report.has_example_prices =
        std::ranges::any_of(variants_, &LocalWorkflow::has_example_prices, &Variant::workflow);
    report.is_simulated = variants_.front().workflow.is_simulated();
    if (table) TRY(table->write());
    if (is_html) TRY(replace_file(out, html_report(report, disagreements)));
    return report;
  }

  const Arguments& arguments_;
  std::vector<eval::Question> questions_;
  eval::Scorer scorer_;
  Limits limits_;
  Money spent_;
  std::vector<LabelledRows> rows_;  // by workflow
  std::vector<Variant> variants_;
};

Result<> evaluate(const Arguments& arguments) {
  prepare_process_for_engine();
  std::vector<eval::Question> questions = TRY(read_questions(arguments));
  tables::Conventions conventions = TRY(read_conventions(arguments));
  if (conventions.decimal_mark == tables::DecimalMark::unknown)
    conventions.decimal_mark = tables::DecimalMark::probably_point;
  return Evaluation(arguments, std::move(questions), conventions).run();
}

std::vector<Parameter> eval_parameters() {
  constexpr Parameter::Count any = Parameter::Count::any;
  std::vector<Parameter> parameters = with_item_options(with_exec_options(
      {argument("FILE", "One or more workflows, and then the items; - reads those from standard input",
                Parameter::Count::some),
       option("--expect", "STEP=COLUMN", "An output, or STEP.FIELD, that should equal the column's label",
              any),
       option("--score", "STEP", "An output, or STEP.FIELD, of which to take the mean", any),
       option("--min-accuracy", "SHARE", "Exit with 1 if any accuracy is below this, such as 0.9"),
       flag("--json", "Print the report as JSON")}));
  std::erase_if(parameters, [](const Parameter& one) {
    return one.name == "--dry-run" || one.name == "--pilot" || one.name == "--flat" ||
           one.name == "--keep-text";
  });
  *std::ranges::find(parameters, "--model", &Parameter::name) =
      option("--model", "MODEL",
             "PROVIDER/NAME, or a name at --backend; each one makes a variant of each workflow", any);
  *std::ranges::find(parameters, "--price", &Parameter::name) =
      option("--price", "IN,OUT", "Dollars a million tokens: once, or once for each --model", any);
  std::ranges::find(parameters, "--out", &Parameter::name)->help =
      "A report for .html; else each row's answers, as .csv, .tsv or JSON Lines";
  return parameters;
}

}  // namespace

Command eval_command() {
  return {"eval", "Score workflows and models on labelled items, with no server", eval_parameters(), evaluate,
          "Every variant runs on the same rows, in the state folder that exec uses, so no answer is bought "
          "twice.\n"
          "The exit status is 0 once there is a report, unless --min-accuracy is missed. A limit stops it "
          "without\n"
          "one: 1 at --max-failed, 3 at --max-cost and 4 at --give-up-after."};
}

}  // namespace otium::cli
