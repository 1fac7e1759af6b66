#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"
#include "store/sql/sql.h"

// What keeps a request from overwriting a change that its sender has not seen, or from acting twice.
namespace otium::service {

// Is shown a record as it stands, under the lock of the change that follows, and may refuse that change.
template <class Record>
using Precondition = std::function<Result<>(const Record&)>;

// Refuses with `changed_meanwhile` unless `newest` is the version that the sender expects, if it expects one.
// Version 0 stands for a name that is not in use. `noun` is "workflow" or "bundle".
Result<> check_newest_version(std::string_view noun, std::string_view name, std::int64_t newest,
                              std::optional<std::int64_t> expected);

struct IdempotencyKey {
  Id account = 0;  // of the sender
  std::string key;
  std::string request;  // all that it asks for, which a repeat must match
};

// True when a request with this key was carried out before. Otherwise it stores the key, so call it in the
// transaction that carries the request out. Refuses a key that came with another request.
Result<bool> is_repeat(store::Sql& sql, const std::optional<IdempotencyKey>& key);

// The same for a request whose reply has a secret that is shown only once. It refuses a repeat with
// `already_created`, and `remedy` tells the sender how to come by a secret.
Result<> refuse_repeat(store::Sql& sql, const std::optional<IdempotencyKey>& key, std::string_view remedy);

}  // namespace otium::service
