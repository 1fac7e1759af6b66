#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/crypto.h"
#include "base/ids.h"
#include "store/sql/sql.h"

// An account's tools and webhooks: the URLs that Otium calls for it.
namespace otium::store {

// Stored sealed, since a URL often holds a token too.
struct Destination {
  std::string url;
  std::string secret;
};

struct ToolRecord {
  Id id = 0;
  std::string name;
  std::string description;
  Destination destination;
  Instant created_at;
};

struct WebhookRecord {
  Id id = 0;
  std::string description;
  std::vector<std::string> events;
  bool enabled = true;
  Destination destination;
  Instant created_at;
};

// A save updates the record, or inserts it and sets its id if that is 0. An insert takes two statements,
// because the destination is sealed with its row's id.
void save_tool(Sql& sql, Id account, const Key& key, ToolRecord& tool);
std::optional<ToolRecord> find_tool(Sql& sql, Id account, const Key& key, Id id);
std::optional<Id> find_tool_named(Sql& sql, Id account, std::string_view name);
std::vector<ToolRecord> list_tools(Sql& sql, Id account, const Key& key, std::string_view after_name = "",
                                   std::int64_t limit = std::numeric_limits<std::int64_t>::max());
bool delete_tool(Sql& sql, Id account, Id id);

void save_webhook(Sql& sql, Id account, const Key& key, WebhookRecord& webhook);
std::optional<WebhookRecord> find_webhook(Sql& sql, Id account, const Key& key, Id id);
std::vector<WebhookRecord> list_webhooks(Sql& sql, Id account, const Key& key);
void disable_webhook(Sql& sql, Id id);
bool delete_webhook(Sql& sql, Id account, Id id);  // with its deliveries

}  // namespace otium::store
