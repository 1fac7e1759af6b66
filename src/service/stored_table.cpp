#include "service/stored_table.h"

namespace otium::service {

Json describe_table(const tables::FileInfo& file) {
  return Json::object({{"name", file.name},
                       {"columns", Json::Array(file.columns.begin(), file.columns.end())},
                       {"has_byte_order_mark", file.has_byte_order_mark},
                       {"is_json_lines", file.is_json_lines}});
}

tables::FileInfo file_info_of(const Json& table) {
  tables::FileInfo file{.name = std::string(table["name"].text()),
                        .has_byte_order_mark = table["has_byte_order_mark"].is_true(),
                        .is_json_lines = table["is_json_lines"].is_true()};
  for (const Json& column : table["columns"].elements()) file.columns.emplace_back(column.text());
  return file;
}

}  // namespace otium::service
