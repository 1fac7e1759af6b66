#include "service/admin/tools.h"

#include <utility>

#include <fmt/core.h>

#include "service/admin/destination.h"
#include "service/refusals.h"

namespace otium::service {
namespace {

Result<store::ToolRecord> load_tool(const Context& context, store::Sql& sql, Id account, Id tool) {
  if (auto found = store::find_tool(sql, account, context.vault.account_key(sql, account), tool)) {
    return *std::move(found);
  }
  return no_such(IdKind::tool);
}

Result<store::ToolRecord> change_tool(const Context& context, store::Sql& sql, Id account,
                                      store::ToolRecord tool, const ToolSettings& settings) {
  tool.name = settings.name.value_or(tool.name);
  tool.description = settings.description.value_or(tool.description);
  TRY(check_name("name", tool.name));
  TRY(check_label("description", tool.description));
  TRY(change_destination(context, tool.destination, settings.url, settings.new_secret));
  if (store::find_tool_named(sql, account, tool.name).value_or(tool.id) != tool.id) {
    return fail(Fault::conflict, "name_taken",
                fmt::format("A tool endpoint is already named `{}`. Change that one, or choose another name.",
                            tool.name),
                "name");
  }
  store::save_tool(sql, account, context.vault.account_key(sql, account), tool);
  return tool;
}

}  // namespace

Result<store::ToolRecord> create_tool(const Context& context, Id account, ToolSettings settings,
                                      const std::optional<IdempotencyKey>& once) {
  settings.new_secret = true;
  return context.database.write([&](store::Sql& sql) -> Result<store::ToolRecord> {
    sql.lock("tools", account);
    TRY(refuse_repeat(sql, once, "Rotate the tool's secret."));
    return change_tool(context, sql, account, {.created_at = context.now()}, settings);
  });
}

Result<store::ToolRecord> update_tool(const Context& context, Id account, Id tool,
                                      const ToolSettings& settings,
                                      const Precondition<store::ToolRecord>& precondition) {
  return context.database.write([&](store::Sql& sql) -> Result<store::ToolRecord> {
    sql.lock("tools", account);
    store::ToolRecord found = TRY(load_tool(context, sql, account, tool));
    if (precondition) TRY(precondition(found));
    return change_tool(context, sql, account, std::move(found), settings);
  });
}

Result<store::ToolRecord> get_tool(const Context& context, Id account, Id tool) {
  return context.database.read([&](store::Sql& sql) { return load_tool(context, sql, account, tool); });
}

Result<std::vector<store::ToolRecord>> list_tools(const Context& context, Id account,
                                                  std::string_view after_name, std::int64_t limit) {
  return context.database.read([&](store::Sql& sql) {
    return store::list_tools(sql, account, context.vault.account_key(sql, account), after_name, limit);
  });
}

Result<> delete_tool(const Context& context, Id account, Id tool) {
  return context.database.write([&](store::Sql& sql) -> Result<> {
    if (!store::delete_tool(sql, account, tool)) return no_such(IdKind::tool);
    return {};
  });
}

}  // namespace otium::service
