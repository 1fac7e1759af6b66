#include "tables/text/json_items.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "tables/fields.h"
#include "tables/text/json_array.h"

namespace otium::tables {
namespace {

std::string_view first_filled(const std::vector<std::string>& lines) {
  const auto line = std::ranges::find_if(lines, [](const std::string& one) { return !trim(one).empty(); });
  return line == lines.end() ? "" : trim(*line);
}

// Whether a line is already a request: one for a workflow, or an ordinary OpenAI one.
bool is_batch_line(const Json& line) {
  return line["otium"].is_object() || (line["body"].is_object() && line["url"].text().starts_with("/v1/"));
}

// Makes items of the texts of JSON values: the lines of a file, or the elements of an array.
class JsonItems {
 public:
  using Texts = std::function<Result<std::optional<std::string>>()>;

  JsonItems(Texts texts, std::string unit, const ReadOptions& options)
      : texts_(std::move(texts)),
        unit_(std::move(unit)),
        id_key_(options.id_column),
        id_is_input_(options.input_schema["properties"].find("custom_id") != nullptr) {
    for (const Field& field : fields_of(options.input_schema)) {
      const bool takes_null = field.allows("null") || std::ranges::contains(field.choices, Json()) ||
                              (field.types.empty() && field.choices.empty());
      if (!field.required && !takes_null) absent_when_null_.push_back(field.name);
    }
  }

  Result<std::optional<Item>> operator()() {
    while (const std::optional<std::string> text = TRY(texts_())) {
      ++texts_read_;
      if (!trim(*text).empty()) return read_item(*text);
    }
    return std::nullopt;
  }

 private:
  std::string place() const { return fmt::format("{} {}", unit_, texts_read_); }

  Item read_item(std::string_view text) {
    Item item{.custom_id = std::to_string(++items_read_), .line = texts_read_, .is_numbered = true};
    auto parsed = parse_json(text);
    if (!parsed) parsed = parse_json(without_nan(text));
    if (!parsed) {
      item.custom_id = place();
      item.problem = fmt::format("{}: not JSON at byte {}: {}", place(), parsed.error().offset + 1,
                                 parsed.error().message);
      return item;
    }
    const bool is_request = is_batch_line(*parsed);
    const Json& input = is_request ? (*parsed)["otium"]["input"] : *parsed;
    take_id(item, id_key_.empty() ? (*parsed)["custom_id"] : input[id_key_]);
    if (is_request && input.is_null()) item.problem = place() + ": this batch line has no otium.input";
    item.input = is_request ? Json(input) : *std::move(parsed);
    if (!item.input.is_object()) return item;
    item.cells = item.input;
    if (id_key_.empty()) item.cells.erase("custom_id");
    if (!is_request && !id_is_input_) item.input.erase("custom_id");
    for (const std::string& name : absent_when_null_) {
      if (item.input[name].is_null()) item.input.erase(name);
    }
    return item;
  }

  void take_id(Item& item, const Json& id) {
    const std::string_view text = id.is_number() ? id.digits() : id.text();
    if (!text.empty()) {
      item.custom_id = text;
      item.is_numbered = false;
      has_ids_ = true;
    } else if (has_ids_ || !id_key_.empty()) {
      item.custom_id = place();
      item.problem =
          fmt::format("{}: \"{}\" is missing or empty", place(), id_key_.empty() ? "custom_id" : id_key_);
    }
  }

  Texts texts_;
  std::string unit_;
  std::string id_key_;
  bool id_is_input_;
  std::vector<std::string> absent_when_null_;
  bool has_ids_ = false;
  std::int64_t texts_read_ = 0;
  std::int64_t items_read_ = 0;
};

}  // namespace

Result<bool> looks_like_json(TextLines& lines) {
  const std::vector<std::string> first_lines = TRY(lines.peek());
  const std::string_view line = first_filled(first_lines);
  return line.starts_with('{') || line.starts_with("[{") || line == "[";
}

Result<ItemFile> open_json_lines(TextLines lines, const ReadOptions& options) {
  const std::string file_name = lines.file_name();
  const std::vector<std::string> first_lines = TRY(lines.peek());
  const std::string_view line = first_filled(first_lines);
  const auto first = parse_json(without_nan(line));
  const auto refuse = [&](std::string_view why) {
    return fail(Fault::invalid, "invalid_json_line", fmt::format("{} {}", file_name, why));
  };
  if (line.starts_with('[') && options.input_schema["type"].text() != "array")
    return refuse("is a JSON array of something other than objects; write an object for each item");
  const bool is_indented = first_lines.size() > 1 && trim(first_lines[1]).starts_with('"');
  if (line == "{" || (!first && is_indented)) {
    return refuse("has objects that span several lines; write one object a line, as `jq -c .` does");
  }
  if (first && is_batch_line(*first) && !(*first)["otium"].is_object()) {
    return refuse(
        "holds ordinary OpenAI requests, not a workflow's inputs; `otiumctl batch submit FILE` runs those");
  }
  const auto texts = [lines = std::make_shared<TextLines>(std::move(lines))] { return lines->next(); };
  return ItemFile{{.name = file_name, .is_json_lines = true}, JsonItems(texts, "line", options)};
}

bool starts_json_array(std::string_view start, const ReadOptions& options) {
  start = trim(start.substr(start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  return start.starts_with('[') && trim(start.substr(1)).find_first_of("{]") == 0 &&
         options.input_schema["type"].text() != "array";
}

ItemFile open_json_array(ByteSource source, const std::string& file_name, const ReadOptions& options) {
  const auto elements = std::make_shared<JsonArraySplitter>(std::move(source), file_name);
  return {{.name = file_name, .unit = "element"},
          JsonItems([elements] { return elements->next(); }, "element", options)};
}

}  // namespace otium::tables
