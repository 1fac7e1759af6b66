#pragma once

#include <string>
#include <string_view>

#include "tables/writing/results.h"

namespace otium::tables {

// Unless they are flat, both write the output lines as they are. The sink gets whole lines.
Result<> write_json_lines(const Results& results, const ByteSink& sink);
Result<> write_json(const Results& results, const ByteSink& sink);  // an array

Result<> write_csv(const Results& results, const ByteSink& sink);
Result<> write_tsv(const Results& results, const ByteSink& sink);

// These append one cell of CSV or TSV, which no spreadsheet will take for a formula.
void append_text_cell(std::string& row, std::string_view text);
void append_value_cell(std::string& row, const Json& value);
void append_input_cell(std::string& row, std::string_view cell);  // a negative number stays one

}  // namespace otium::tables
