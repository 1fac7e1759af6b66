#include "tables/spool.h"

#include <algorithm>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "tables/cell.h"
#include "tables/fields.h"
#include "tables/sample.h"
#include "tables/text_lines.h"

namespace otium::tables {
namespace {

Result<Spool> fill_with(const std::function<Result<ConversionReport>(const ConversionSinks&)>& convert) {
  File batch_lines = TRY(File::temporary());
  File cells = TRY(File::temporary());
  const ConversionSinks sinks{batch_lines.sink(), cells.sink()};
  ConversionReport report = TRY(convert(sinks));
  TRY(batch_lines.rewind());
  TRY(cells.rewind());
  return Spool{std::move(batch_lines), std::move(cells), std::move(report)};
}

}  // namespace

Result<Spool> Spool::fill(ItemFile file, const plan::Plan& plan, const ConversionOptions& options) {
  return fill_with(
      [&](const ConversionSinks& sinks) { return convert_items(std::move(file), plan, options, sinks); });
}

Result<Spool> Spool::copy_of(const ItemSource& items, FileInfo file) {
  return fill_with([&](const ConversionSinks& sinks) {
    return copy_items(items, sinks).transform([&](std::int64_t count) {
      return ConversionReport{.file = file, .items = count};
    });
  });
}

Result<ItemSource> Spool::items() { return converted_items(TRY(batch_lines.source_from_start())); }

Result<ItemSource> Spool::items_with_cells() {
  ItemSource next = TRY(items());
  JsonLines rows(TRY(cells.source_from_start()));
  return [next = std::move(next), rows = std::move(rows)]() mutable -> Result<std::optional<Item>> {
    std::optional<Item> item = TRY(next());
    if (!item) return item;
    const Json row = TRY(rows.next()).value();
    item->line = row.at(0).integer().value_or(0);
    item->cells = row.at(1);
    return item;
  };
}

Result<> Spool::for_each(const std::function<Result<>(Item)>& visit) {
  const ItemSource next = TRY(items_with_cells());
  while (std::optional<Item> item = TRY(next())) TRY(visit(*std::move(item)));
  return {};
}

Result<Spool> Spool::sample(std::int64_t size, std::int64_t seed, std::optional<std::size_t> column) {
  Sampler sampler(seed);
  bool has_groups = false;
  TRY(for_each([&](const Item& item) {
    const std::string group = column ? text_of_cell(item, *column) : "";
    has_groups |= !trim(group).empty();
    sampler.add(item.custom_id, group);
    return Result<>();
  }));
  if (column && !has_groups) return no_values_under(report.file.columns[*column]);
  const std::vector<bool> chosen = std::move(sampler).choose(size);
  const ItemSource all = TRY(items_with_cells());
  return fill_with([&](const ConversionSinks& sinks) { return select_items(all, chosen, report, sinks); });
}

std::string text_of_cell(const Item& item, std::size_t column) {
  return Cell::unpack(item.cells.at(column)).text();
}

// An exact match wins over one that differs in letter case or spaces.
Result<std::size_t> find_column(const FileInfo& file, const std::string& name, std::string_view needed_by) {
  const std::vector<std::string>& columns = file.columns;
  const bool is_exact = std::ranges::contains(columns, name);
  const auto matches = [&](const std::string& column) {
    return is_exact ? column == name : comparable_name(column) == comparable_name(name);
  };
  const auto count = std::ranges::count_if(columns, matches);
  if (count == 1) return static_cast<std::size_t>(std::ranges::find_if(columns, matches) - columns.begin());
  const std::optional<std::string> close = near_miss(name, columns);
  const std::string advice = count > 1 ? "rename all but one"
                             : close   ? fmt::format("is it \"{}\"?", *close)
                                       : excerpt(fmt::format("the header has: {}", fmt::join(columns, ", ")));
  return fail(Fault::invalid, "invalid_table",
              fmt::format("{}: {} named \"{}\", which {} needs; {}", file.name,
                          count > 1 ? "several columns are" : "no column is", name, needed_by, advice));
}

}  // namespace otium::tables
