#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/money.h"
#include "cli/command.h"

// Prints the API's JSON for people to read: in aligned columns on a terminal, and separated by tabs in a
// pipe.
namespace otium::cli {

using Formatter = std::string (*)(const Json& value);

// The formatters. Each gives an empty string for null.
std::string as_text(const Json& value);   // a string as it is, anything else as JSON
std::string as_brief(const Json& value);  // as_text, cut short
std::string as_count(const Json& count);
std::string as_words(const Json& list);
std::string as_counts(const Json& counts);  // "3 succeeded, 1 failed"
std::string as_dollars(const Json& amount);
std::string format_cost(const Json& amount);  // null is "unpriced"
std::string as_duration(const Json& seconds);
std::string as_bytes(const Json& count);
std::string as_time(const Json& rfc3339);
std::string as_verdict(const Json& verdict);
std::string as_error(const Json& error);     // an object with a message, or the message
std::string as_workflow(const Json& owner);  // "name@3", from `workflow` and `workflow_version`

std::int64_t count_in(const Json& value);  // 0 when it is no whole number
Money money_in(const Json& amount);
std::string format_dollars(Money amount);                        // to the cent, or to three digits
std::string format_count(std::int64_t count);                    // "1,200"
std::string counted(std::int64_t count, std::string_view noun);  // "1 run", "1,200 runs"
std::string on_one_line(std::string_view text);
std::string indented(std::string_view text, std::string_view margin);  // every line, each ending in \n

struct Column {
  std::string_view heading;
  std::string_view key;  // empty: the formatter gets the whole row
  Formatter format = as_text;

  std::string text_for(const Json& row) const { return format(key.empty() ? row : row[key]); }
};
using Columns = std::vector<Column>;

// A pipe gets no headings. A terminal gets no column that is empty throughout.
void print_table(const Json& rows, const Columns& columns);

// One object, a line for each of its fields that is not empty.
void print_fields(const Json& object, const Columns& fields);

void print_json(const Json& value);

// With --json, these print `answer` as JSON. Without it, `show_json` prints nothing and gives false, and the
// others print a table of `answer[rows]`, its fields, or `line`.
bool show_json(const Arguments& arguments, const Json& answer);
Result<> show_table(const Arguments& arguments, const Json& answer, std::string_view rows,
                    const Columns& columns);
Result<> show_fields(const Arguments& arguments, const Json& answer, const Columns& fields);
Result<> show_line(const Arguments& arguments, const Json& answer, std::string_view line);

}  // namespace otium::cli
