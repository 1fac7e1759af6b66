#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/crypto.h"

namespace otium {

// The sequential key of a row. Users see only its public form.
using Id = std::int64_t;

enum class IdKind : std::uint8_t {
  account,
  api_key,
  asset_version,
  batch,  // a batch has the key of its run set
  batch_request,
  delivery,
  event,
  file,
  ledger_entry,
  run,
  run_set,
  tool,
  webhook,
};

// Maps keys to opaque ids such as "run_3f9c0a17b2e45d68" and back, with a keyed permutation: an id needs no
// column or index, and says nothing about how many there are.
class PublicIds {
 public:
  explicit PublicIds(const Key& master) : key_(master.derive("public ids")) {}

  std::string encode(IdKind kind, Id id) const;
  std::optional<Id> decode(IdKind kind, std::string_view text) const;

 private:
  std::uint32_t scramble(IdKind kind, int round, std::uint32_t half) const;

  Key key_;
};

}  // namespace otium
