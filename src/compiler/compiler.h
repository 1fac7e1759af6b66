#pragma once

#include <memory>
#include <string_view>

#include "base/json.h"
#include "compiler/finding.h"
#include "plan/catalog.h"
#include "plan/plan.h"

namespace otium::compiler {

struct Compilation {
  std::shared_ptr<const plan::Plan> plan;  // null when a finding is an error
  std::string name;                        // as far as it could be read
  Findings findings;                       // in document order
};

// Checks a new document, and reports every finding in one pass. Without a catalog, product names are taken as
// they are.
Compilation compile(std::string_view document, const plan::Catalog* catalog);

// Reads a document that this version or an earlier one has published. It applies only the checks without
// which there can be no plan, so neither a stricter compiler nor a changed catalog stops a published
// workflow.
Compilation load_published(std::string_view document);

// {ok, name, digest, diagnostics, summary, mermaid, plan?}: the same offline and over HTTP.
Json report(const Compilation& compilation, const plan::Catalog& catalog, bool with_plan);

}  // namespace otium::compiler
