#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "service/admin/workflows.h"
#include "service/context.h"
#include "store/open_set.h"

namespace otium::service {

// A run set that is not yet accepted: the workflow, assets and prices that it would pin. Its products exist,
// and an item fits its window.
struct Draft {
  store::RunSet row;
  core::Terms terms;
  std::optional<std::int64_t> workflow_version;
  std::optional<std::int64_t> asset_version;
  Json table;  // as `store::read_table` gives it
};

// The versions that a submitter was quoted a price for. An absent one may be any.
struct ExpectedVersions {
  std::optional<std::int64_t> workflow;
  std::optional<std::int64_t> assets;
};

// Refuses with `changed_meanwhile` when the draft would pin others.
Result<> check_versions(const Draft& draft, const ExpectedVersions& expected);

// An empty name is the catalog's default.
Result<plan::Window> find_window(const Context& context, std::string_view name);

// Each refuses as a batch is refused, with `details.errors`.
Result<Draft> draft_workflow(const Context& context, Id account, const ResolvedWorkflow& workflow,
                             const plan::Window& window);
Result<Draft> draft_requests(const Context& context, Id account, plan::Endpoint endpoint,
                             const plan::Window& window);
Result<Draft> draft_again(const Context& context, const store::OpenSet& source, const plan::Window& window);

// The error's message when the catalog has no such product.
std::optional<std::string> check_product(const plan::Catalog& catalog, std::string_view name);

}  // namespace otium::service
