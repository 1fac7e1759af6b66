#pragma once

#include <optional>
#include <string_view>

#include "service/context.h"
#include "service/paging.h"
#include "service/views/run_view.h"

namespace otium::service {

struct RunFilter {
  std::optional<std::string_view> status;
  std::optional<std::string_view> custom_id;
  std::optional<std::string_view> node_key;  // with `reason`: the runs in which this step ended for it
  std::optional<std::string_view> reason;
};

Result<RunView> get_run(const Context& context, Id account, Id run);
Result<RunView> get_set_run(const Context& context, Id account, Id run_set);

// In input order. A page of very large runs may be shorter than its limit.
Result<Listing<RunView>> list_runs(const Context& context, Id account, Id run_set, const RunFilter& filter,
                                   const Page& page);

// Oldest first. `after` names an entry as its run's public id, a colon and its step's key.
Result<Listing<ParkedStep>> list_parked(const Context& context, Id account,
                                        std::optional<std::string_view> after, std::int64_t limit);

}  // namespace otium::service
