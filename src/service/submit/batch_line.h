#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "service/submit/line_errors.h"
#include "tables/item.h"

namespace otium::service {

struct BatchLine {
  // An ordinary line's input is its body. A problem is one that the client found when it converted a table.
  tables::Item item;
  std::optional<std::string> workflow;  // absent on an ordinary line
  std::string url;                      // of an ordinary line; empty when it gives none
};

// Makes the checks that need only this line. The error comes without its line number.
std::expected<BatchLine, LineError> parse_batch_line(std::string_view text);

}  // namespace otium::service
