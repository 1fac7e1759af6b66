#include "service/submit/batch_line.h"

#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "tables/conversion.h"

namespace otium::service {
namespace {

using Unreadable = std::unexpected<LineError>;

Unreadable line_error(std::string code, std::string message) {
  return Unreadable({.code = std::move(code), .message = std::move(message)});
}

Unreadable file_error(std::string message) {
  return Unreadable({.code = "invalid_json_line", .message = std::move(message), .concerns_file = true});
}

// Names the way in which the file was saved, where that is the cause.
Unreadable explain_syntax(std::string_view text, const JsonError& error) {
  if (text.starts_with("\x1F\x8B") || text.starts_with("PK\x03\x04")) {
    return file_error(
        "The file is compressed, or is a spreadsheet. Send it as plain JSON Lines, or name the `workflow` "
        "for a table.");
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.substr(0, 2).contains('\0')) {
    return file_error("The file is not UTF-8: from its first byte it looks like UTF-16. Save it as UTF-8.");
  }
  if (const std::optional<std::size_t> offset = find_invalid_utf8(text)) {
    return line_error("invalid_json_line",
                      fmt::format("The file is not UTF-8 at byte {} of this line; it may be Latin-1 or "
                                  "Windows-1252. Save it as UTF-8.",
                                  *offset + 1));
  }
  const std::string_view content = trim(text);
  if (content.starts_with('[')) {
    return file_error(
        "This is a JSON array. A batch file is JSON Lines: one object on each line, with no "
        "brackets around them or commas between.");
  }
  if (!content.starts_with('{')) {
    return line_error("invalid_json_line",
                      "This line is not a JSON object. To submit a CSV or TSV table, use `otiumctl batch "
                      "submit`, or name its `workflow`.");
  }
  if (error.kind == JsonError::Kind::incomplete && (content.ends_with('{') || content.ends_with(','))) {
    return file_error(
        "This object goes on past the end of its line, as pretty-printed JSON does. A batch file is "
        "JSON Lines: write each object on one line (`jq -c .` does).");
  }
  if (error.kind == JsonError::Kind::trailing_text) {
    return line_error(
        "invalid_json_line",
        fmt::format("More follows this line's object, at byte {}. Write one object on each line, "
                    "with no comma after it, and end the line with a line feed.",
                    error.offset + 1));
  }
  if (error.kind == JsonError::Kind::too_many_values) {
    return line_error("invalid_json_line",
                      fmt::format("A line can have at most {} JSON values and keys.", max_json_values));
  }
  if (error.kind == JsonError::Kind::too_deep) {
    return line_error("invalid_json_line",
                      fmt::format("JSON can be at most {} levels deep.", max_json_depth));
  }
  return line_error("invalid_json_line",
                    fmt::format("This line is not JSON: {} at byte {}.", error.message, error.offset + 1));
}

std::expected<BatchLine, LineError> read_workflow_part(BatchLine line, Json& part) {
  if (part["workflow"].text().empty()) {
    return line_error("unknown_workflow", "`otium.workflow` must name a workflow, as NAME or NAME@3.");
  }
  if (part["input"].is_null()) return line_error("missing_input", "This line has no `otium.input`.");
  line.workflow = part["workflow"].text();
  line.item.problem = excerpt(part["problem"].text(), 1000);
  line.item.is_numbered = part["numbered"].is_true();
  line.item.equal_rows_left_out = tables::equal_rows_left_out_in(part);
  line.item.input = std::move(*part.find("input"));
  return line;
}

std::expected<BatchLine, LineError> read_request_part(BatchLine line, Json& object) {
  if (!object["body"].is_object()) {
    return line_error(
        "missing_input",
        R"(This line has neither "otium": {"workflow", "input"} nor a request as "body": {…}.)");
  }
  if (object["body"]["model"].text().empty())
    return line_error("unknown_product", "`body.model` must name a product.");
  line.url = object["url"].text();
  line.item.input = std::move(*object.find("body"));
  return line;
}

}  // namespace

std::expected<BatchLine, LineError> parse_batch_line(std::string_view text) {
  auto object = parse_json(text);
  if (!object) return explain_syntax(text, object.error());
  if (!object->is_object()) return explain_syntax(text, {});

  const Json& custom_id = (*object)["custom_id"];
  if (custom_id.is_null()) return line_error("missing_custom_id", "This line has no `custom_id`.");
  if (custom_id.text().empty()) {
    return line_error("missing_custom_id", "`custom_id` must be a string, in quotes, and not empty.");
  }
  BatchLine line{.item = {.custom_id = std::string(custom_id.text())}};
  if ((*object)["otium"].is_null()) return read_request_part(std::move(line), *object);
  return read_workflow_part(std::move(line), *object->find("otium"));
}

}  // namespace otium::service
