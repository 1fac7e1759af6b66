#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/compiler.h"
#include "plan/plan.h"
#include "service/context.h"
#include "service/paging.h"
#include "store/tables/workflows.h"

namespace otium::service {

struct ResolvedWorkflow {
  Id id = 0;  // of its row in workflow_versions
  std::string name;
  std::int64_t version = 0;
  std::shared_ptr<const plan::Plan> plan;
};

// The version that `name` or `name@3` means for new work. Refuses, as Fault::invalid, with `unknown_workflow`
// or `workflow_retired`.
Result<ResolvedWorkflow> resolve_workflow(const Context& context, Id account, std::string_view reference);

struct PublishedWorkflow {
  store::WorkflowRecord version;
  bool created = false;  // false when the newest version already had this content
  compiler::Findings findings;
  std::shared_ptr<const plan::Plan> plan;
};

// A document with errors fails with `invalid_workflow`, and the error's details are the compiler's report.
// `expected_version` is as for `check_newest_version`. It is not checked when nothing would be created.
Result<PublishedWorkflow> publish_workflow(const Context& context, Id account, std::string_view document,
                                           bool dry_run = false,
                                           std::optional<std::int64_t> expected_version = {});
Result<compiler::Compilation> validate_workflow(const Context& context, std::string_view document);

struct Workflow {
  store::WorkflowRecord newest;
  std::optional<std::int64_t> version_in_use;  // that its bare name means
};

// By name.
Result<Listing<Workflow>> list_workflows(const Context& context, Id account, std::string_view after_name,
                                         const Page& page);
// Newest first; `page.after` is a version's number.
Result<Listing<store::WorkflowRecord>> list_workflow_versions(const Context& context, Id account,
                                                              std::string_view name, const Page& page);

struct StoredWorkflow {
  store::WorkflowRecord record;
  std::string document;
};

// Without a version: the one that the bare name means, or the newest when all are retired.
Result<StoredWorkflow> get_workflow(const Context& context, Id account, std::string_view name,
                                    std::optional<std::int64_t> version);
Result<store::WorkflowRecord> set_workflow_retired(const Context& context, Id account, std::string_view name,
                                                   std::int64_t version, bool retired);

}  // namespace otium::service
