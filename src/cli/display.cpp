#include "cli/display.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

using Cells = std::vector<std::string>;

Colour colour_of(const Column& column, std::string_view text) {
  static const std::set<std::string_view> good{"succeeded", "published", "delivered", "up"};
  static const std::set<std::string_view> bad{"failed", "partial", "expired", "rejected", "down"};
  static const std::set<std::string_view> live{"running", "held", "parked", "ready"};
  if (column.key != "status" && column.key != "state") return Colour::plain;
  if (good.contains(text)) return Colour::green;
  if (bad.contains(text)) return Colour::red;
  return live.contains(text) ? Colour::yellow : Colour::dim;
}

void print_aligned(const std::vector<Cells>& rows, const Columns& columns) {
  std::vector<std::size_t> shown;
  std::vector<std::size_t> widths(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (const Cells& row : rows) widths[i] = std::max(widths[i], count_characters(row[i]));
    if (widths[i] > 0) shown.push_back(i);
    widths[i] = std::max(widths[i], columns[i].heading.size());
  }
  const auto print_cell = [&](std::size_t column, std::string_view text, Colour colour) {
    put(Stream::out, text, colour);
    put(Stream::out,
        column == shown.back() ? "\n" : std::string(widths[column] - count_characters(text) + 2, ' '));
  };
  for (const std::size_t i : shown) print_cell(i, columns[i].heading, Colour::dim);
  for (const Cells& row : rows) {
    for (const std::size_t i : shown) print_cell(i, row[i], colour_of(columns[i], row[i]));
  }
}

}  // namespace

std::string as_text(const Json& value) {
  return value.is_string() || value.is_null() ? std::string(value.text()) : value.dump();
}

std::string as_brief(const Json& value) { return excerpt(as_text(value), 60); }

std::string as_count(const Json& count) { return count.is_null() ? "" : format_count(count_in(count)); }

std::string as_words(const Json& list) {
  std::string words;
  for (const Json& word : list.elements()) words += (words.empty() ? "" : ", ") + as_text(word);
  return words;
}

std::string as_counts(const Json& counts) {
  Json::Array parts;
  for (const auto& [name, count] : counts.members()) {
    if (count_in(count) > 0) parts.emplace_back(fmt::format("{} {}", format_count(count_in(count)), name));
  }
  return as_words(parts);
}

std::string as_dollars(const Json& amount) {
  return amount.is_null() ? "" : format_dollars(money_in(amount));
}

std::string format_cost(const Json& amount) { return amount.is_null() ? "unpriced" : as_dollars(amount); }

std::string as_duration(const Json& seconds) {
  return seconds.is_null() ? "" : format_duration(from_seconds(seconds.real().value_or(0)));
}

std::string as_bytes(const Json& count) { return count.is_null() ? "" : format_bytes(count_in(count)); }

std::string as_time(const Json& rfc3339) {
  constexpr std::size_t to_the_second = std::string_view("2026-01-31T12:00:00").size();
  return rfc3339.is_null() ? "" : fmt::format("{}Z", rfc3339.text().substr(0, to_the_second));
}

std::string as_verdict(const Json& verdict) {
  const std::string_view pointer = verdict["pointer"].text();
  return fmt::format("{}{}{}: expected {}", verdict["code"].text(), pointer.empty() ? "" : " at ", pointer,
                     verdict["expected"].text());
}

std::string as_error(const Json& error) { return as_text(error.is_object() ? error["message"] : error); }

std::string as_workflow(const Json& owner) {
  return owner["workflow"].is_null()
             ? ""
             : fmt::format("{}@{}", owner["workflow"].text(), owner["workflow_version"].digits());
}

std::int64_t count_in(const Json& value) { return value.integer().value_or(0); }

Money money_in(const Json& amount) { return Money::parse(amount.digits()).value_or(Money{}); }

std::string format_dollars(Money amount) {
  const double dollars = std::abs(static_cast<double>(amount.nanos)) / 1e9;
  const int places =
      dollars > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(dollars))), 2, 9) : 2;
  std::string text = fmt::format("{}${:.{}f}", amount.nanos < 0 ? "-" : "", dollars, places);
  while (text.ends_with('0') && text.size() - text.find('.') > 3) text.pop_back();
  return text;
}

std::string format_count(std::int64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string on_one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  return line;
}

std::string indented(std::string_view text, std::string_view margin) {
  std::string lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines += fmt::format("{}{}\n", margin, line);
  return lines;
}

void print_table(const Json& rows, const Columns& columns) {
  std::vector<Cells> table;
  for (const Json& row : rows.elements()) {
    Cells& cells = table.emplace_back();
    for (const Column& column : columns) cells.push_back(on_one_line(column.text_for(row)));
  }
  if (is_terminal(Stream::out)) {
    print_aligned(table, columns);
    return;
  }
  for (const Cells& cells : table) {
    for (const std::string& cell : cells) put(Stream::out, cell + (&cell == &cells.back() ? "\n" : "\t"));
  }
}

void print_fields(const Json& object, const Columns& fields) {
  std::size_t width = 0;
  for (const Column& field : fields) {
    if (!field.text_for(object).empty()) width = std::max(width, field.heading.size());
  }
  for (const Column& field : fields) {
    const std::string text = on_one_line(field.text_for(object));
    if (text.empty()) continue;
    const std::string gap =
        is_terminal(Stream::out) ? std::string(width - field.heading.size() + 2, ' ') : "\t";
    put(Stream::out, fmt::format("{}:{}", to_lower(field.heading), gap), Colour::dim);
    put(Stream::out, text, colour_of(field, text));
    print("");
  }
}

void print_json(const Json& value) { print(is_terminal(Stream::out) ? value.pretty() : value.dump()); }

bool show_json(const Arguments& arguments, const Json& answer) {
  if (arguments.has("--json")) print_json(answer);
  return arguments.has("--json");
}

Result<> show_table(const Arguments& arguments, const Json& answer, std::string_view rows,
                    const Columns& columns) {
  if (show_json(arguments, answer)) return {};
  print_table(answer[rows], columns);
  if (answer[rows].elements().empty() && is_terminal(Stream::out)) note("There are none.");
  if (answer["has_more"].is_true()) note("There are more; --limit says how many to show.");
  return {};
}

Result<> show_fields(const Arguments& arguments, const Json& answer, const Columns& fields) {
  if (!show_json(arguments, answer)) print_fields(answer, fields);
  return {};
}

Result<> show_line(const Arguments& arguments, const Json& answer, std::string_view line) {
  if (!show_json(arguments, answer)) print(line);
  return {};
}

}  // namespace otium::cli
