#include "tables/parquet.h"

#include <unistd.h>

#include <cstdlib>

#include <fmt/core.h>

#include "tables/program.h"
#include "tables/text_lines.h"

namespace otium::tables {
namespace {

constexpr std::size_t parquet_sample_rows = 200;

Result<File> run_parquet_program(std::vector<std::string> arguments, File& input) {
  const char* chosen = std::getenv("OTIUM_PARQUET");
  arguments.insert(arguments.begin(), chosen != nullptr && *chosen != 0 ? chosen : "otium-parquet");
  return convert_with(std::move(arguments), input).transform_error([](Error error) {
    if (error.code == program_missing) {
      error.message =
          "Parquet needs the program otium-parquet, which Otium's Python package brings; install its wheel "
          "with `pip install otium-*.whl`";
    }
    return error;
  });
}

// The rows in what `otium-parquet read` wrote. The header is row 0, so that rows count from 1.
class ParquetRows {
 public:
  explicit ParquetRows(File converted) : converted_(std::move(converted)), lines_(converted_.source()) {}

  Result<std::optional<Row>> next() {
    const std::optional<Json> values = TRY(lines_.next());
    if (!values) return std::nullopt;
    Row row{.number = number_++};
    for (const Json& value : values->elements()) {
      if (!value.is_string()) row.stored.emplace(row.cells.size(), StoredCell{{value}});
      row.add_cell(Cell{value}.text());
    }
    return row;
  }

  Result<> rewind() {
    number_ = 0;
    lines_ = JsonLines(TRY(converted_.source_from_start()));
    return {};
  }

 private:
  File converted_;
  JsonLines lines_;
  std::int64_t number_ = 0;
};

}  // namespace

Result<Table> open_parquet(const ByteSource& source, const std::string& file_name) {
  const auto copy = std::make_shared<File>(TRY(File::copy_of(source)));
  File converted = TRY(run_parquet_program({"read"}, *copy).transform_error([&](Error error) {
    error.message = fmt::format("{}: {}", file_name, error.message);
    return error;
  }));
  const auto rows = std::make_shared<ParquetRows>(std::move(converted));
  Table table{.info = {.name = file_name, .parquet = copy}};
  table.header = TRY(rows->next()).value_or(Row());
  table.least_width = table.header.cells.size();
  while (table.sample.size() < parquet_sample_rows) {
    std::optional<Row> row = TRY(rows->next());
    if (!row) break;
    table.sample.push_back(*std::move(row));
  }
  TRY(rows->rewind());
  table.rows = rows_below(0, rows);
  return table;
}

Result<> check_parquet_writer(Spool* /*items*/, const plan::Plan* /*plan*/) {
  File nothing = TRY(File::temporary());
  TRY(run_parquet_program({"check"}, nothing));
  return {};
}

Result<> write_parquet(const Results& results, const ByteSink& sink) {
  const FileInfo file = results.file();
  ResultTable table = TRY(lay_out(results, file.columns));
  Json::Array columns;
  const std::vector<std::string> names = distinct_names(table.columns());
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::optional<std::size_t> source = file.parquet ? table.columns()[index].own : std::nullopt;
    if (source && file.id_column && *source >= *file.id_column) ++*source;
    columns.push_back(Json::object({{"name", names[index]}, {"source", source}}));
  }
  File rows = TRY(File::temporary());
  TRY(rows.write(Json::object({{"columns", std::move(columns)}}).dump() + '\n'));
  TRY(visit_results(results, [&](const ItemResult& result) {
    return table.visit_rows(result, [&](std::vector<Cell> cells) {
      Json::Array values{result.item.line > 0 ? Json(result.item.line - 1) : Json()};
      for (Cell& cell : cells) values.push_back(plain_value(std::move(cell)));
      return rows.write(Json(std::move(values)).dump() + '\n');
    });
  }));
  std::vector<std::string> arguments{"write"};
  // A name under /dev/fd would mean the program's own descriptor.
  if (file.parquet)
    arguments.insert(arguments.end(),
                     {"--source", fmt::format("/proc/{}/fd/{}", getpid(), file.parquet->descriptor())});
  return TRY(run_parquet_program(std::move(arguments), rows)).copy_to(sink);
}

}  // namespace otium::tables
