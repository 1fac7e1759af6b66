#include "service/admin/api_keys.h"

#include <fmt/core.h>

#include "service/refusals.h"
#include "store/tables/accounts.h"

namespace otium::service {
namespace {

constexpr std::string_view api_key_prefix = "otium_";

}  // namespace

std::string generate_api_key() { return std::string(api_key_prefix) + to_hex(random_bytes(24)); }

Result<std::optional<Id>> account_of_key(const Context& context, std::string_view secret) {
  return context.database.read(
      [&](store::Sql& sql) { return store::find_account_by_key(sql, sha256(secret)); });
}

NewApiKey issue_api_key(const Context& context, store::Sql& sql, Id account, std::string_view name) {
  const std::string secret = generate_api_key();
  store::ApiKeyRecord key{.name = std::string(name),
                          .hint = fmt::format("{}…{}", api_key_prefix, secret.substr(secret.size() - 4)),
                          .created_at = context.now()};
  key.id = store::insert_api_key(sql, account, key, sha256(secret));
  return {key, secret};
}

Result<NewApiKey> create_api_key(const Context& context, Id account, std::string_view name,
                                 const std::optional<IdempotencyKey>& once) {
  TRY(check_label("name", name));
  return context.database.write([&](store::Sql& sql) -> Result<NewApiKey> {
    if (!store::find_account(sql, account, context.now())) return no_such(IdKind::account);
    TRY(refuse_repeat(sql, once, "Revoke that key, and make another."));
    return issue_api_key(context, sql, account, name);
  });
}

Result<Listing<store::ApiKeyRecord>> list_api_keys(const Context& context, Id account, const Page& page) {
  return context.database.read([&](store::Sql& sql) {
    return listing_of(store::list_api_keys(sql, account, page.below(), page.rows_to_read()), page);
  });
}

Result<store::ApiKeyRecord> revoke_api_key(const Context& context, Id account, Id key) {
  return context.database.write([&](store::Sql& sql) -> Result<store::ApiKeyRecord> {
    const auto revoked = store::revoke_api_key(sql, account, key, context.now());
    if (!revoked) return no_such(IdKind::api_key);
    return *revoked;
  });
}

}  // namespace otium::service
