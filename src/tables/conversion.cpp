#include "tables/conversion.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/crypto.h"
#include "base/text.h"
#include "plan/evaluate.h"
#include "plan/input_fields.h"
#include "tables/cell.h"
#include "tables/fields.h"
#include "tables/seen_ids.h"
#include "tables/text_lines.h"

namespace otium::tables {
namespace {

constexpr std::int64_t problems_reported = 10;
constexpr std::size_t longest_problem_bytes = 1000;
constexpr std::size_t most_json_columns = 1000;

std::string batch_line_of(const Item& item, std::string_view workflow) {
  std::string line = R"({"custom_id":)";
  append_quoted(line, item.custom_id);
  line += R"(,"otium":{"workflow":)";
  append_quoted(line, workflow);
  if (item.is_numbered) line += R"(,"numbered":true)";
  if (item.equal_rows_left_out > 0)
    line += fmt::format(R"(,"equal_rows_left_out":{})", item.equal_rows_left_out);
  if (!item.problem.empty()) append_quoted(line += R"(,"problem":)", item.problem);
  line += R"(,"input":)";
  if (item.input.is_null()) return line + "{}}}\n";
  item.input.dump_to(line);
  return line + "}}\n";
}

std::string cells_line_of(const Item& item) { return fmt::format("[{},{}]\n", item.line, item.cells.dump()); }

class Converter {
 public:
  // Without a `plan`, the items have been checked already.
  Converter(FileInfo file, const plan::Plan* plan, std::string workflow, const ConversionSinks& sinks)
      : report_{.file = std::move(file), .workflow = std::move(workflow)}, plan_(plan), sinks_(sinks) {}

  std::int64_t items() const { return report_.items; }

  Result<> add(Item item) {
    if (++report_.items > max_items) {
      return fail(Fault::too_large, "too_many_lines",
                  fmt::format("{} has more than the limit of 2,000,000 items; split it", report_.file.name));
    }
    check_id(item);
    if (plan_ && item.problem.empty()) check_input(item);
    item.problem = excerpt(item.problem, longest_problem_bytes);
    std::string line = batch_line_of(item, report_.workflow);
    if (line.size() > max_line_bytes) {
      reject(item, fmt::format("larger than the limit of {}", format_bytes(max_line_bytes)));
      item.input = {};
      line = batch_line_of(item, report_.workflow);
    }
    if (!item.problem.empty() && ++report_.bad_items <= problems_reported)
      report_.first_problems.push_back(item.problem);
    report_.digest = stable_hash(line, report_.digest);
    TRY(sinks_.batch_lines(line));
    if (item.cells.is_object()) item.cells = as_columns(item.cells);
    return sinks_.cells(cells_line_of(item));
  }

  void warn(std::string warning) {
    if (!std::ranges::contains(report_.warnings, warning)) report_.warnings.push_back(std::move(warning));
  }

  void reject(Item& item, std::string_view why) const {
    item.problem = fmt::format("{} {}: {}", report_.file.unit, item.line, why);
  }

  Result<ConversionReport> finish() && {
    const FileInfo& file = report_.file;
    if (report_.items == 0)
      return fail(Fault::invalid, "empty_file", fmt::format("{} has no items", file.name));
    if (report_.bad_items == report_.items) {
      std::string message = fmt::format("{} has no {} that the workflow can take", file.name, file.unit);
      for (const std::string& problem : report_.first_problems) message += "\n  " + problem;
      return fail(Fault::invalid, "invalid_input", message);
    }
    if (!first_repeated_id_.empty()) return fail(Fault::invalid, "duplicate_custom_id", first_repeated_id_);
    return std::move(report_);
  }

 private:
  void check_id(const Item& item) {
    if (!first_repeated_id_.empty()) return;
    const std::optional<std::int64_t> earlier = ids_.add(item.custom_id, item.line);
    if (!earlier) return;
    first_repeated_id_ =
        fmt::format("{}: {}s {} and {} both have the id \"{}\"; each item needs its own", report_.file.name,
                    report_.file.unit, *earlier, item.line, excerpt(item.custom_id, 80));
  }

  void check_input(Item& item) const {
    if (item.input.is_null()) return reject(item, "the input is null");
    if (const std::optional<std::string> misfit = plan::check_input(*plan_, item.input))
      reject(item, *misfit);
  }

  // A JSON file has a column for each property that any of its objects has.
  Json as_columns(const Json& object) {
    std::vector<std::string>& columns = report_.file.columns;
    Json::Array cells;
    for (const auto& [name, value] : object.members()) {
      if (columns.size() == most_json_columns && !json_columns_.contains(name)) {
        warn(fmt::format("only its first {} properties come back as columns", most_json_columns));
        continue;
      }
      const auto [column, is_new] = json_columns_.try_emplace(name, columns.size());
      if (is_new) columns.push_back(name);
      cells.resize(std::max(cells.size(), column->second + 1));
      cells[column->second] = Cell{value}.pack();
    }
    return cells;
  }

  ConversionReport report_;
  std::map<std::string, std::size_t> json_columns_;
  const plan::Plan* plan_;
  const ConversionSinks& sinks_;
  SeenIds ids_;
  std::string first_repeated_id_;  // as a message
};

// A property's name is matched as a column's is.
const Json::Member* find_property(const Json& input, std::string_view name) {
  auto found = std::ranges::find(input.members(), name, &Json::Member::first);
  if (found == input.members().end()) {
    found = std::ranges::find(input.members(), comparable_name(name),
                              [](const Json::Member& member) { return comparable_name(member.first); });
  }
  return found == input.members().end() ? nullptr : &*found;
}

// The first cell of a table's row that holds anything, without the white space around it.
std::string first_filled_cell(const Item& item) {
  for (const Json& cell : item.cells.elements()) {
    const std::string_view text = trim(cell.text());
    if (!text.empty() || cell.is_array()) return excerpt(text, 40);
  }
  return {};
}

bool names_total(std::string_view cell) {
  constexpr std::array words{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"};
  return std::ranges::contains(words, to_lower(cell.substr(0, cell.find_last_not_of(": ") + 1)));
}

// Puts what the workflow reads of each file in the place of its path.
Result<> read_files(Item& item, const plan::Plan& plan, FileReader& files, const Converter& converter) {
  for (const plan::FileProperty& property : plan.files) {
    Json* path = item.input.is_object() ? item.input.find(property.name) : nullptr;
    if (!path || !path->is_string() || !item.problem.empty()) continue;
    if (trim(path->text()).empty()) {
      item.input.erase(property.name);
      continue;
    }
    FileReader::Reading reading = TRY(files.read(std::string(path->text()), property));
    if (reading) {
      *path = *std::move(reading);
    } else {
      converter.reject(item, reading.error());
    }
  }
  return {};
}

}  // namespace

ReadOptions read_options_for(const plan::Plan& plan) {
  return {.input_schema = plan.input_schema_json, .expected_columns = plan::input_fields(plan)};
}

Result<ConversionReport> convert_items(ItemFile file, const plan::Plan& plan,
                                       const ConversionOptions& options, const ConversionSinks& sinks) {
  Converter converter(std::move(file.info), &plan, options.workflow, sinks);
  std::string last_row_warning;
  while (converter.items() < options.limit) {
    std::optional<Item> item = TRY(file.items());
    if (!item) break;
    const std::string first_cell = first_filled_cell(*item);
    if (first_cell == "```" || item->custom_id == "```") {
      converter.warn("a row that is only the ``` of a Markdown fence is left out");
      continue;
    }
    last_row_warning =
        names_total(first_cell) || names_total(item->custom_id)
            ? fmt::format("its last row, {}, looks like a total; remove it unless it is an item", item->line)
            : "";
    for (const std::string& name : options.withheld) {
      if (const Json::Member* found = find_property(item->input, name))
        item->input.erase(std::string(found->first));
    }
    if (options.files) TRY(read_files(*item, plan, *options.files, converter));
    TRY(converter.add(*std::move(item)));
  }
  if (!last_row_warning.empty()) converter.warn(std::move(last_row_warning));
  return std::move(converter).finish();
}

// A row without an id is known by how many equal rows precede it, and must stay the item that it was.
Result<ConversionReport> select_items(const ItemSource& items, const std::vector<bool>& chosen,
                                      const ConversionReport& whole, const ConversionSinks& sinks) {
  Converter converter(whole.file, nullptr, whole.workflow, sinks);
  for (const std::string& warning : whole.warnings) converter.warn(warning);
  boost::unordered_flat_map<std::uint64_t, std::int32_t> left_out;  // by input
  for (const bool is_chosen : chosen) {
    Item item = TRY(items()).value();
    if (item.is_numbered) {
      std::int32_t& equal_rows = left_out[stable_hash(item.input.dump())];
      item.equal_rows_left_out += equal_rows;
      equal_rows = is_chosen ? 0 : item.equal_rows_left_out + 1;
    }
    if (is_chosen) TRY(converter.add(std::move(item)));
  }
  return std::move(converter).finish().transform_error([](Error error) {
    error.message.insert(0, "the sample of ");
    return error;
  });
}

Result<std::int64_t> copy_items(const ItemSource& items, const ConversionSinks& sinks) {
  std::int64_t count = 0;
  while (const std::optional<Item> item = TRY(items())) {
    ++count;
    TRY(sinks.batch_lines(batch_line_of(*item, "")));
    TRY(sinks.cells(cells_line_of(*item)));
  }
  return count;
}

std::int32_t equal_rows_left_out_in(const Json& request) {
  const std::int64_t count = request["equal_rows_left_out"].integer().value_or(0);
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(count, 0, max_items));
}

ItemSource converted_items(ByteSource batch_lines) {
  return [lines = JsonLines(std::move(batch_lines))]() mutable -> Result<std::optional<Item>> {
    std::optional<Json> line = TRY(lines.next());
    if (!line) return std::nullopt;
    Json& request = *line->find("otium");
    return Item{.custom_id = std::string((*line)["custom_id"].text()),
                .input = std::move(*request.find("input")),
                .problem = std::string(request["problem"].text()),
                .is_numbered = request["numbered"].is_true(),
                .equal_rows_left_out = equal_rows_left_out_in(request)};
  };
}

}  // namespace otium::tables
