#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "service/admin/guards.h"
#include "service/context.h"
#include "service/paging.h"
#include "store/tables/api_keys.h"

namespace otium::service {

std::string generate_api_key();

// The account that `secret` is a key of, unless it is revoked.
Result<std::optional<Id>> account_of_key(const Context& context, std::string_view secret);

struct NewApiKey {
  store::ApiKeyRecord record;
  std::string secret;  // only its hash is stored
};

Result<NewApiKey> create_api_key(const Context& context, Id account, std::string_view name,
                                 const std::optional<IdempotencyKey>& once);
NewApiKey issue_api_key(const Context& context, store::Sql& sql, Id account, std::string_view name);

Result<Listing<store::ApiKeyRecord>> list_api_keys(const Context& context, Id account, const Page& page);
Result<store::ApiKeyRecord> revoke_api_key(const Context& context, Id account, Id key);

}  // namespace otium::service
