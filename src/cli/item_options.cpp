#include "cli/item_options.h"

#include <filesystem>

#include <fmt/core.h>

#include "cli/display.h"
#include "cli/limits.h"
#include "cli/sampling.h"
#include "cli/terminal.h"
#include "tables/files/folder.h"
#include "tables/formats.h"

namespace otium::cli {
namespace {

void report_bad_rows(const tables::ConversionReport& report) {
  if (report.bad_items == 0) return;
  warn(fmt::format("{}: {} of {} cannot run; each fails alone, and costs nothing", report.file.name,
                   format_count(report.bad_items), counted(report.items, report.file.unit)));
  for (const std::string& problem : report.first_problems) note("  " + on_one_line(problem));
  if (const std::int64_t more = report.bad_items - std::ssize(report.first_problems); more > 0) {
    note(fmt::format("  and {} more, which the results will name", format_count(more)));
  }
}

// Standard input counts as a table in the current folder.
Result<tables::FileReader> open_file_reader(const Arguments& arguments, const std::string& name) {
  const std::string folder =
      is_folder(name) ? name : std::string(std::filesystem::path(name).parent_path() / ".");
  return tables::FileReader::open(folder, arguments.text("--files-root"));
}

Result<tables::ItemFile> open_items(const Arguments& arguments, tables::ByteSource source,
                                    const std::string& name, const plan::Plan& plan) {
  if (is_folder(name)) return tables::open_folder(name, plan, arguments.text("--out"));
  tables::ReadOptions options = tables::read_options_for(plan);
  options.id_column = arguments.text("--id-column");
  options.conventions = TRY(read_conventions(arguments));
  options.sheet = arguments.text("--sheet");
  options.reads_parquet = true;
  return tables::open_items(std::move(source), name, options);
}

}  // namespace

std::vector<Parameter> with_item_options(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {out_option, flat_flag, keep_text_flag, option("--limit", "N", "Take only the first N items"),
       flag("--dry-run", "Check every row and estimate cost and duration; spend nothing"),
       option("--id-column", "NAME", "The column that names each item (default: custom_id, else its number)"),
       option("--sheet", "NAME", "The workbook's sheet (default: the one whose header fits)"),
       option("--files-root", "DIR", "Let items name files in this folder, besides the table's own"),
       option("--decimal", "MARK", "point or comma, for a table whose numbers leave it open"),
       option("--dates", "ORDER", "day-first or month-first, for a table whose dates leave it open"),
       option("--window", "WINDOW", "The completion window, which sets the prices (default: 24h)")});
  own.insert(own.end(), sampling_options.begin(), sampling_options.end());
  own.insert(own.end(), limit_options.begin(), limit_options.end());
  return own;
}

Result<plan::Window> find_window(const Arguments& arguments, const plan::Catalog& catalog) {
  if (!arguments.has("--window")) return catalog.default_window();
  if (const plan::Window* window = catalog.find_window(arguments.text("--window"))) return *window;
  Json::Array offered;
  for (const plan::Window& window : catalog.windows) offered.emplace_back(window.name);
  return fail(
      Fault::invalid, "unknown_window",
      fmt::format("there is no window {}; choose from {}", arguments.text("--window"), as_words(offered)));
}

Result<tables::Conventions> read_conventions(const Arguments& arguments) {
  const auto mark = tables::parse_decimal_mark(arguments.text("--decimal"));
  const auto order = tables::parse_date_order(arguments.text("--dates"));
  if (!mark) return wrong_call("--decimal must be point or comma");
  if (!order) return wrong_call("--dates must be day-first or month-first");
  return tables::Conventions{*mark, *order};
}

Result<Spool> read_items(const Arguments& arguments, tables::ByteSource source, const std::string& name,
                         const plan::Plan& plan, tables::ConversionOptions options) {
  options.limit = TRY(arguments.positive_number("--limit")).value_or(options.limit);
  const std::optional<Sampling> sampling = TRY(Sampling::of_items(arguments));
  tables::ItemFile file = TRY(open_items(arguments, std::move(source), name, plan));
  std::optional<tables::FileReader> files;
  if (!plan.files.empty()) options.files = &files.emplace(TRY(open_file_reader(arguments, name)));
  Spool spool = TRY(Spool::fill(std::move(file), plan, options));
  for (const std::string& remark : spool.report.file.notes) note(fmt::format("{}: {}", name, remark));
  for (const std::string& warning : spool.report.warnings) warn(fmt::format("{}: {}", name, warning));
  if (sampling) spool = TRY(sampling->draw(spool));
  report_bad_rows(spool.report);
  TRY(check_out_fits(arguments, {&spool, &plan}));
  return spool;
}

}  // namespace otium::cli
