#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/admin/guards.h"
#include "service/context.h"
#include "store/tables/endpoints.h"

namespace otium::service {

// An absent member stays as it is.
struct ToolSettings {
  std::optional<std::string> name;
  std::optional<std::string> url;
  std::optional<std::string> description;
  bool new_secret = false;
};

Result<store::ToolRecord> create_tool(const Context& context, Id account, ToolSettings settings,
                                      const std::optional<IdempotencyKey>& once = {});
Result<store::ToolRecord> update_tool(const Context& context, Id account, Id tool,
                                      const ToolSettings& settings,
                                      const Precondition<store::ToolRecord>& precondition = {});
Result<store::ToolRecord> get_tool(const Context& context, Id account, Id tool);
Result<std::vector<store::ToolRecord>> list_tools(
    const Context& context, Id account, std::string_view after_name = "",
    std::int64_t limit = std::numeric_limits<std::int64_t>::max());
Result<> delete_tool(const Context& context, Id account, Id tool);

}  // namespace otium::service
