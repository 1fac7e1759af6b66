#pragma once

#include <string>
#include <string_view>

#include "base/crypto.h"
#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

// The master key and the account keys that it wraps. Safe to use from any thread.
class Vault {
 public:
  explicit Vault(const Key& master) : master_(master), ids_(master) {}

  // Marks a new store as this key's, and aborts on a store that was written under another.
  void claim(Sql& sql) const;

  const PublicIds& ids() const { return ids_; }

  // A fresh key, as `accounts.wrapped_key` holds it.
  std::string make_wrapped_key() const;
  Key account_key(Sql& sql, Id account) const;

 private:
  Key master_;
  PublicIds ids_;
};

inline constexpr std::string_view store_damaged = "store_damaged";  // an error's code

[[noreturn]] void abort_as_damaged(std::string cause);

// Opens a stored value, or aborts because the store is damaged.
std::string unseal(const Key& key, std::string_view sealed, Id place);

// What `read` gives, or the error when it meets damage. The transaction can go on afterwards.
template <class Read>
Result<std::invoke_result_t<Read>> unless_damaged(Read read) {
  try {
    return read();
  } catch (const Abort& abort) {
    if (abort.error.code != store_damaged) throw;
    return Failure(abort.error);
  }
}

}  // namespace otium::store
