#pragma once

#include <functional>
#include <optional>
#include <string>

#include "service/submit/set_builder.h"

// What a continuation and a rerun share: they make a run set from the runs of another, and only once.
namespace otium::service {

// Reads a page at a time, and calls `visit` outside any transaction.
Result<> for_each_run(const Context& context, const store::OpenSet& set, Id first, Id last,
                      const std::function<Result<>(store::StoredRun&)>& visit);

// The run set that was made from `source` under this request key, the newest if there are several.
std::optional<store::RunSet> find_successor(store::Sql& sql, const store::RunSet& source,
                                            const std::string& key);

// What a request for a continuation or a rerun led to.
struct Successor {
  std::optional<Id> run_set;  // absent when a dry run would have made a new one
  Id source = 0;
  bool existing = false;  // an earlier request made it
  std::int64_t held_runs = 0;
  Json report;  // what it takes over and what it does; stored with it, so that a repeated request reads the
                // same
  std::optional<Money> reservation;  // as in SetEstimate; only when a dry run would have made a new one
};

Result<Successor> read_successor(const Context& context, const store::RunSet& successor, bool existing);

}  // namespace otium::service
