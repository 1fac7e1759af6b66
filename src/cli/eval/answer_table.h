#pragma once

#include <string>
#include <vector>

#include "cli/file.h"
#include "eval/scorer.h"
#include "tables/item_file.h"

namespace otium::cli {

// Every row with its own cells, its labels among them, and each variant's answers. Disagreements come first,
// so the rows wait in temporary files. It is CSV or TSV by the extension of its path, and else JSON Lines.
class AnswerTable {
 public:
  // `report` gives the questions and the variants.
  static Result<AnswerTable> begin(std::string path, const eval::Report& report, tables::FileInfo input);

  Result<> add(const eval::MarkedRow& row, const tables::Item& item);
  Result<> write();

 private:
  std::string separated_row(const eval::MarkedRow& row, const tables::Item& item) const;
  std::string json_row(const eval::MarkedRow& row, const Json& input) const;

  std::string path_;
  char separator_ = 0;  // 0 for JSON Lines
  std::vector<eval::Question> questions_;
  tables::FileInfo input_;
  std::string header_;
  std::vector<File> rows_;  // by kind
};

}  // namespace otium::cli
