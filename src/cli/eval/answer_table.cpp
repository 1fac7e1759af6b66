#include "cli/eval/answer_table.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "tables/line_splitter.h"
#include "tables/writing/text_writers.h"

namespace otium::cli {
namespace {

// In the order of eval::MarkedRow::Kind.
constexpr std::array<std::string_view, 3> disagreements{"between variants", "with the label", ""};

std::string_view disagreement_in(const eval::MarkedRow& row) {
  return disagreements.at(static_cast<std::size_t>(row.kind));
}

std::string header_for(const eval::Report& report, const tables::FileInfo& file, char separator) {
  std::string header(file.has_byte_order_mark ? tables::byte_order_mark : "");
  header += "custom_id";
  for (const std::string& name : file.columns)
    tables::append_text_cell(header += separator,
                             name == "custom_id" || name == "disagreement" ? "input." + name : name);
  for (const eval::Question& question : report.questions) {
    for (const eval::Variant& variant : report.variants)
      tables::append_text_cell(header += separator, fmt::format("{} ({})", question.path, variant.name()));
  }
  return header + separator + "disagreement\r\n";
}

}  // namespace

Result<AnswerTable> AnswerTable::begin(std::string path, const eval::Report& report, tables::FileInfo input) {
  AnswerTable table;
  if (extension_of(path) == ".csv") table.separator_ = ',';
  if (extension_of(path) == ".tsv") table.separator_ = '\t';
  if (table.separator_ != 0) table.header_ = header_for(report, input, table.separator_);
  table.path_ = std::move(path);
  table.questions_ = report.questions;
  table.input_ = std::move(input);
  while (table.rows_.size() < disagreements.size()) table.rows_.push_back(TRY(File::temporary()));
  return table;
}

Result<> AnswerTable::add(const eval::MarkedRow& row, const tables::Item& item) {
  return rows_[static_cast<std::size_t>(row.kind)].write(separator_ != 0 ? separated_row(row, item)
                                                                         : json_row(row, item.input));
}

std::string AnswerTable::separated_row(const eval::MarkedRow& row, const tables::Item& item) const {
  std::string text;
  tables::append_text_cell(text, row.custom_id);
  for (std::size_t column = 0; column < input_.columns.size(); ++column)
    tables::append_input_cell(text += separator_, tables::text_of_cell(item, column));
  for (const std::vector<eval::Mark>& marks : row.marks) {
    for (const eval::Mark& mark : marks) tables::append_value_cell(text += separator_, mark.answer);
  }
  return fmt::format("{}{}{}\r\n", text, separator_, disagreement_in(row));
}

std::string AnswerTable::json_row(const eval::MarkedRow& row, const Json& input) const {
  Json::Array scores;
  for (std::size_t question = 0; question < questions_.size(); ++question) {
    Json::Array answers;
    Json::Array correct;
    for (const eval::Mark& mark : row.marks[question]) {
      answers.emplace_back(mark.answer);
      correct.emplace_back(mark.is_right);
    }
    const std::string& label = row.labels[question];
    scores.push_back(Json::object({{"path", questions_[question].path},
                                   {"label", trim(label).empty() ? Json() : Json(label)},
                                   {"answers", std::move(answers)},
                                   {"correct", std::move(correct)}}));
  }
  const std::string_view disagreement = disagreement_in(row);
  const Json line = Json::object({{"custom_id", row.custom_id},
                                  {"input", input},
                                  {"scores", std::move(scores)},
                                  {"disagreement", disagreement.empty() ? Json() : Json(disagreement)}});
  return line.dump() + '\n';
}

Result<> AnswerTable::write() {
  return File::replace(path_, [&](const tables::ByteSink& sink) -> Result<> {
    TRY(sink(header_));
    for (File& rows : rows_) {
      TRY(rows.rewind());
      TRY(rows.copy_to(sink));
    }
    return {};
  });
}

}  // namespace otium::cli
