#pragma once

#include <string_view>
#include <vector>

#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

// An account's webhooks, for queuing events in the transaction that causes them.
class Outbox {
 public:
  Outbox(Sql& sql, Id account);

  bool is_wanted(std::string_view type) const;
  void queue(std::string_view type, const Json& data, Instant now);

 private:
  struct Subscription {
    Id webhook = 0;
    std::string events;  // its types, each with a space on both sides

    bool has(std::string_view type) const;
  };

  Sql& sql_;
  Id account_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace otium::store
