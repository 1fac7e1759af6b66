#include "store/vault.h"

namespace otium::store {

void Vault::claim(Sql& sql) const {
  sql.execute("INSERT INTO settings VALUES ('master_key_proof', $1) ON CONFLICT (name) DO NOTHING",
              {Bytes{master_.seal("", 0)}});
  const auto proof = sql.scalar<std::string>("SELECT value FROM settings WHERE name = 'master_key_proof'");
  if (master_.open(proof.value_or(""), 0)) return;
  throw Abort{
      {Fault::unauthorized, "wrong_master_key",
       "this store was written under another master key; restore its master.key or OTIUM_MASTER_KEY"}};
}

std::string Vault::make_wrapped_key() const { return master_.seal(Key::generate().bytes(), 0); }

Key Vault::account_key(Sql& sql, Id account) const {
  const auto wrapped = sql.scalar<std::string>("SELECT wrapped_key FROM accounts WHERE id = $1", {account});
  return Key::from_bytes(unseal(master_, wrapped.value_or(""), 0)).value();
}

void abort_as_damaged(std::string cause) {
  throw Abort{{Fault::internal, std::string(store_damaged), std::move(cause)}};
}

std::string unseal(const Key& key, std::string_view sealed, Id place) {
  if (auto plain = key.open(sealed, place)) return *std::move(plain);
  abort_as_damaged("a stored value does not decrypt; restore the store from a backup");
}

}  // namespace otium::store
