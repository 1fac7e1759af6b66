#include "service/admin/guards.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "store/tables/accounts.h"

namespace otium::service {

Result<> check_newest_version(std::string_view noun, std::string_view name, std::int64_t newest,
                              std::optional<std::int64_t> expected) {
  if (expected.value_or(newest) == newest) return {};
  return fail(
      Fault::conflict, "changed_meanwhile",
      expected == 0
          ? fmt::format("There is already a {} named `{}`. Choose another name, or edit that one.", noun,
                        name)
          : fmt::format("The newest version of `{}` is {}, and not {}. Look at what has changed first.", name,
                        newest, *expected),
      "expected_version");
}

Result<bool> is_repeat(store::Sql& sql, const std::optional<IdempotencyKey>& key) {
  if (!key) return false;
  const std::string key_hash = to_hex(sha256(key->key));
  const std::string request_hash = to_hex(sha256(key->request));
  sql.lock("idempotency keys", key->account);
  const std::optional<std::string> earlier = store::find_idempotent_request(sql, key->account, key_hash);
  if (!earlier) {
    store::insert_idempotent_request(sql, key->account, key_hash, request_hash);
    return false;
  }
  if (earlier == request_hash) return true;
  return fail(Fault::conflict, "idempotency_key_reused",
              "This Idempotency-Key came with another request, which was carried out.");
}

Result<> refuse_repeat(store::Sql& sql, const std::optional<IdempotencyKey>& key, std::string_view remedy) {
  if (!TRY(is_repeat(sql, key))) return {};
  return fail(Fault::conflict, "already_created",
              fmt::format("An earlier try of this request created it, and its secret is not shown again. {}",
                          remedy));
}

}  // namespace otium::service
