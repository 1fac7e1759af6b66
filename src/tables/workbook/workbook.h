#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tables/workbook/archive.h"
#include "tables/workbook/shared_strings.h"

namespace otium::tables {

// All of a workbook but its sheets' rows.
struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool is_hidden = false;
  };

  std::shared_ptr<Archive> archive;
  std::vector<Sheet> sheets;  // without those that are only a chart
  SharedStrings strings;
  std::vector<std::string> formats;  // by style; empty for one that is not known
  bool counts_from_1904 = false;
  bool awaits_calculation = false;  // the program that wrote it stored no real values for its formulas

  static Result<std::shared_ptr<Workbook>> open(const ByteSource& source, const std::string& file_name);
};

}  // namespace otium::tables
