#include "service/submit/draft.h"

#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "compiler/asset_bundle.h"
#include "estimate/forecast.h"
#include "service/admin/assets.h"
#include "service/submit/line_errors.h"

namespace otium::service {
namespace {

template <class Entry>
std::string names_in(const std::vector<Entry>& entries) {
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.push_back(entry.name);
  return fmt::to_string(fmt::join(names, ", "));
}

Draft begin_draft(const Context& context, Id account, std::shared_ptr<const plan::Plan> plan,
                  const plan::Window& window) {
  Draft draft;
  draft.terms.plan = std::move(plan);
  draft.terms.assets = std::make_shared<const expr::Assets>();
  draft.row.account = account;
  draft.row.endpoint = "/v1/chat/completions";
  draft.row.completion_window = window.name;
  draft.row.prices = draft.terms.prices = context.config.catalog.prices(window.name);
  draft.row.created_at = draft.terms.submitted_at = context.now();
  draft.row.expires_at = draft.terms.expires_at = draft.row.created_at + window.length;
  return draft;
}

// The catalog may have changed since the workflow was published.
void check_products(const plan::Catalog& catalog, const plan::Plan& plan, LineErrors& errors) {
  std::set<std::string_view> products;
  for (const plan::Step& step : plan.steps) products.insert({step.product, step.policy.fallback_product});
  products.erase("");
  for (const std::string_view product : products) {
    if (auto problem = check_product(catalog, product)) errors.add({"unknown_product", *std::move(problem)});
  }
}

void check_clocks(const estimate::Forecast& forecast, const plan::Window& window, LineErrors& errors) {
  const auto too_short = [&](std::string code, std::string_view what, Duration needed) {
    errors.add({std::move(code),
                fmt::format("The workflow needs {} {} at p95, and the window is {}. Choose a longer "
                            "`completion_window`, or correct the steps' `estimate`.",
                            format_duration(needed), what, window.name)});
  };
  if (forecast.p95_execution > window.length) {
    too_short("window_too_short", "of execution", forecast.p95_execution);
  } else if (forecast.p95_duration > window.length) {
    too_short("expiry_too_short", "with its external steps", forecast.p95_duration);
  }
}

Result<Draft> conclude_draft(const Context& context, Draft draft, const plan::Window& window,
                             LineErrors errors = {}) {
  check_products(context.config.catalog, *draft.terms.plan, errors);
  check_clocks(estimate::forecast(*draft.terms.plan, context.config.catalog, draft.terms.prices), window,
               errors);
  if (!errors.empty()) return errors.refusal();
  return draft;
}

}  // namespace

Result<> check_versions(const Draft& draft, const ExpectedVersions& expected) {
  const auto check = [](std::string_view what, std::optional<std::int64_t> found,
                        std::optional<std::int64_t> wanted) -> Result<> {
    if (!wanted || found == wanted) return {};
    return fail(Fault::conflict, "changed_meanwhile",
                fmt::format("This would use {} of the {}, and not version {}. Nothing was started: look at "
                            "the price again.",
                            found ? fmt::format("version {}", *found) : "no version", what, *wanted),
                "expected");
  };
  TRY(check("workflow", draft.workflow_version, expected.workflow));
  return check("assets", draft.asset_version, expected.assets);
}

Result<plan::Window> find_window(const Context& context, std::string_view name) {
  const plan::Catalog& catalog = context.config.catalog;
  if (name.empty()) return catalog.default_window();
  if (const plan::Window* window = catalog.find_window(name)) return *window;
  return fail(Fault::invalid, "invalid_completion_window",
              fmt::format("`{}` is not a completion window here. Choose one of: {}.", excerpt(name),
                          names_in(catalog.windows)),
              "completion_window");
}

Result<Draft> draft_workflow(const Context& context, Id account, const ResolvedWorkflow& workflow,
                             const plan::Window& window) {
  Draft draft = begin_draft(context, account, workflow.plan, window);
  draft.row.workflow_version = workflow.id;
  draft.workflow_version = workflow.version;

  std::optional<ResolvedAssets> bundle;
  if (!workflow.plan->assets.empty())
    bundle = TRY(newest_assets(context, account, workflow.plan->asset_bundle));
  LineErrors errors;
  for (const std::string& missing :
       compiler::missing_assets(*workflow.plan, bundle ? &bundle->assets : nullptr)) {
    errors.add({"missing_assets", fmt::format("The {}.", missing)});
  }
  if (bundle) {
    draft.row.asset_version = bundle->id;
    draft.asset_version = bundle->version;
    draft.terms.assets = std::make_shared<const expr::Assets>(std::move(bundle->assets));
  }
  return conclude_draft(context, std::move(draft), window, std::move(errors));
}

Result<Draft> draft_requests(const Context& context, Id account, plan::Endpoint endpoint,
                             const plan::Window& window) {
  return begin_draft(context, account, plan::passthrough_plan(endpoint), window);
}

Result<Draft> draft_again(const Context& context, const store::OpenSet& source, const plan::Window& window) {
  Draft draft = begin_draft(context, source.row.account, source.terms.plan, window);
  draft.row.workflow_version = source.row.workflow_version;
  draft.row.asset_version = source.row.asset_version;
  draft.row.endpoint = source.row.endpoint;
  draft.row.source = source.row.id;
  draft.row.job_id = source.row.job();
  draft.row.first_set_id = source.row.first_set();
  draft.row.steps_again = source.row.steps_again;
  draft.row.reuses_account = source.row.reuses_account;
  draft.row.shortcut_mode = source.row.shortcut_mode;
  draft.terms.assets = source.terms.assets;
  return conclude_draft(context, std::move(draft), window);
}

std::optional<std::string> check_product(const plan::Catalog& catalog, std::string_view name) {
  if (catalog.find_product(name) != nullptr) return std::nullopt;
  return fmt::format("`{}` is not a product here. The products are: {}.", excerpt(name),
                     names_in(catalog.products));
}

}  // namespace otium::service
