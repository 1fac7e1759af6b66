#include "tables/formats.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/files.h"
#include "tables/files/media_type.h"
#include "tables/parquet.h"
#include "tables/text/csv_layout.h"
#include "tables/text/json_items.h"
#include "tables/workbook/workbook_table.h"
#include "tables/writing/text_writers.h"
#include "tables/writing/workbook_writer.h"

namespace otium::tables {
namespace {

// Gives the first few kilobytes, which `source` will then give again.
Result<std::string> peek_start(ByteSource& source) {
  constexpr std::size_t enough_bytes = 4096;
  std::string start;
  bool has_ended = false;
  while (!has_ended && start.size() < enough_bytes) {
    const std::string piece = TRY(source());
    has_ended = piece.empty();
    start += piece;
  }
  source = [start, has_ended, rest = std::move(source)]() mutable -> Result<std::string> {
    return start.empty() && !has_ended ? rest() : std::exchange(start, {});
  };
  return start;
}

// What a file is that holds no items, and what to do about it.
std::optional<std::string> name_other_content(std::string_view start) {
  if (const std::string_view type = media_type_of(start); !type.empty()) {
    return fmt::format(
        "is {}, not a table; to make files the items, name their folder, and add `input: "
        "{{ files: [file] }}` to the workflow",
        type == pdf_type ? "a PDF" : "an image");
  }
  if (start.starts_with("\xD0\xCF\x11\xE0"))
    return "is an old .xls workbook, or has a password; save it as .xlsx, without one";
  if (start.starts_with("\x1F\x8B")) return "is compressed with gzip; unpack it first";
  if (start.starts_with("```json")) return "is inside a Markdown fence; remove its first and last line";
  if (start.starts_with("ARROW1")) return "is an Arrow or Feather file; save it as Parquet";
  return std::nullopt;
}

Result<ItemFile> open_text(ByteSource source, const std::string& file_name, const ReadOptions& options) {
  constexpr std::array json_extensions{".jsonl", ".ndjson", ".json"};
  if (std::ranges::contains(json_extensions, extension_of(file_name)))
    return open_json_lines(TextLines(std::move(source), file_name, LineEnds::lf), options);
  TextLines lines(std::move(source), file_name, LineEnds::lf_or_cr);
  if (TRY(looks_like_json(lines))) return open_json_lines(std::move(lines), options);
  return open_table(TRY(open_csv(std::move(lines), fields_to_find(options))), options);
}

Result<> refuse_other_workbook(Spool* /*items*/, const plan::Plan* /*plan*/) {
  return fail(Fault::invalid, "unknown_format", "the only kind of workbook that can be written is .xlsx");
}

constexpr OutputFormat json_lines_format{.write = write_json_lines, .is_table = false};

constexpr auto output_formats = std::to_array<OutputFormat>({
    {".csv", write_csv},
    {".tsv", write_tsv},
    {.extension = ".json", .write = write_json, .is_table = false},
    {.extension = ".xlsx",
     .write = write_workbook,
     .check = check_workbook_limits,
     .has_place_for_set_steps = true},
    {".parquet", write_parquet, check_parquet_writer},
    {".xls", nullptr, refuse_other_workbook},
    {".xlsm", nullptr, refuse_other_workbook},
    {".ods", nullptr, refuse_other_workbook},
    {".numbers", nullptr, refuse_other_workbook},
});

}  // namespace

Result<ItemFile> open_items(ByteSource source, const std::string& file_name, const ReadOptions& options) {
  const auto refuse = [&](std::string_view why) {
    return fail(Fault::invalid, "invalid_table", fmt::format("{} {}", file_name, why));
  };
  const std::string start = TRY(peek_start(source));
  if (const std::optional<std::string> other = name_other_content(start)) return refuse(*other);
  if (start.starts_with("PK\x03\x04"))
    return open_table(TRY(open_workbook(source, file_name, options)), options);
  if (!options.sheet.empty()) return refuse("is no workbook, so it has no sheets");
  if (start.starts_with("PAR1\x15")) {
    if (!options.reads_parquet)
      return refuse("is Parquet, which a server does not read; send it with `otiumctl batch submit`");
    return open_table(TRY(open_parquet(source, file_name)), options);
  }
  if (starts_json_array(start, options)) return open_json_array(std::move(source), file_name, options);
  return open_text(std::move(source), file_name, options);
}

const OutputFormat& output_format_of(std::string_view file_name) {
  const auto* found = std::ranges::find(output_formats, extension_of(file_name), &OutputFormat::extension);
  return found == output_formats.end() ? json_lines_format : *found;
}

}  // namespace otium::tables
