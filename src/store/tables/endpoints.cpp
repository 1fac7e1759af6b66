#include "store/tables/endpoints.h"

#include <iterator>
#include <sstream>

#include "store/vault.h"

namespace otium::store {
namespace {

std::string seal_destination(const Key& key, const Destination& destination, Id place) {
  return key.seal(Json::object({{"url", destination.url}, {"secret", destination.secret}}).dump(), place);
}

Destination open_destination(const Key& key, std::string_view sealed, Id place) {
  const Json stored = parse_json(unseal(key, sealed, place)).value_or(Json());
  return {std::string(stored["url"].text()), std::string(stored["secret"].text())};
}

std::string select_tools(std::string_view clauses) {
  return "SELECT id, name, description, created_at, sealed FROM tools WHERE account_id = $1 " +
         std::string(clauses);
}

auto tool_reader(const Key& key) {
  return [&key](Row& row) {
    ToolRecord tool;
    row.into(tool.id, tool.name, tool.description, tool.created_at);
    tool.destination = open_destination(key, row.next<std::string_view>(), tool.id);
    return tool;
  };
}

std::string select_webhooks(std::string_view clauses) {
  return "SELECT id, description, enabled, created_at, events, sealed FROM webhooks WHERE account_id = $1 " +
         std::string(clauses);
}

auto webhook_reader(const Key& key) {
  return [&key](Row& row) {
    WebhookRecord webhook;
    row.into(webhook.id, webhook.description, webhook.enabled, webhook.created_at);
    std::istringstream events(row.next<std::string>());
    webhook.events.assign(std::istream_iterator<std::string>(events), {});
    webhook.destination = open_destination(key, row.next<std::string_view>(), webhook.id);
    return webhook;
  };
}

}  // namespace

void save_tool(Sql& sql, Id account, const Key& key, ToolRecord& tool) {
  if (tool.id == 0) {
    tool.id = sql.insert(
        "INSERT INTO tools (account_id, name, description, sealed, created_at) VALUES ($1, $2, '', '', $3) "
        "RETURNING id",
        {account, tool.name, tool.created_at});
  }
  sql.execute(
      "UPDATE tools SET name = $2, description = $3, sealed = $4 WHERE id = $1",
      {tool.id, tool.name, tool.description, Bytes{seal_destination(key, tool.destination, tool.id)}});
}

std::optional<ToolRecord> find_tool(Sql& sql, Id account, const Key& key, Id id) {
  return sql.one(select_tools("AND id = $2"), {account, id}, tool_reader(key));
}

std::optional<Id> find_tool_named(Sql& sql, Id account, std::string_view name) {
  return sql.scalar("SELECT id FROM tools WHERE account_id = $1 AND name = $2", {account, name});
}

std::vector<ToolRecord> list_tools(Sql& sql, Id account, const Key& key, std::string_view after_name,
                                   std::int64_t limit) {
  return sql.all(select_tools("AND name > $2 ORDER BY name LIMIT $3"), {account, after_name, limit},
                 tool_reader(key));
}

bool delete_tool(Sql& sql, Id account, Id id) {
  return sql.execute("DELETE FROM tools WHERE account_id = $1 AND id = $2", {account, id}) == 1;
}

void save_webhook(Sql& sql, Id account, const Key& key, WebhookRecord& webhook) {
  if (webhook.id == 0) {
    webhook.id = sql.insert(
        R"(INSERT INTO webhooks (account_id, description, events, sealed, created_at)
           VALUES ($1, '', '', '', $2) RETURNING id)",
        {account, webhook.created_at});
  }
  std::string events;
  for (const std::string& event : webhook.events) events += (events.empty() ? "" : " ") + event;
  sql.execute("UPDATE webhooks SET description = $2, events = $3, enabled = $4, sealed = $5 WHERE id = $1",
              {webhook.id, webhook.description, events, webhook.enabled,
               Bytes{seal_destination(key, webhook.destination, webhook.id)}});
}

std::optional<WebhookRecord> find_webhook(Sql& sql, Id account, const Key& key, Id id) {
  return sql.one(select_webhooks("AND id = $2"), {account, id}, webhook_reader(key));
}

std::vector<WebhookRecord> list_webhooks(Sql& sql, Id account, const Key& key) {
  return sql.all(select_webhooks("ORDER BY id"), {account}, webhook_reader(key));
}

void disable_webhook(Sql& sql, Id id) { sql.execute("UPDATE webhooks SET enabled = 0 WHERE id = $1", {id}); }

bool delete_webhook(Sql& sql, Id account, Id id) {
  sql.execute("DELETE FROM deliveries WHERE account_id = $1 AND webhook_id = $2", {account, id});
  return sql.execute("DELETE FROM webhooks WHERE account_id = $1 AND id = $2", {account, id}) == 1;
}

}  // namespace otium::store
