#include "service/admin/workflows.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "service/admin/guards.h"

namespace otium::service {
namespace {

constexpr std::int64_t names_to_suggest_from = 1000;

store::Workflows workflows_of(const Context& context, store::Sql& sql, Id account) {
  return {sql, account, context.vault.account_key(sql, account)};
}

Failure unknown_workflow(store::Workflows& workflows, std::string_view name, std::string_view version = {}) {
  if (const auto newest = workflows.newest(name)) {
    return fail(Fault::not_found, "unknown_workflow",
                fmt::format("The workflow `{}` has no version {}; its newest is {}.", name, excerpt(version),
                            newest->version));
  }
  std::vector<std::string> names;
  for (auto& each : workflows.newest_of_each("", names_to_suggest_from))
    names.push_back(std::move(each.name));
  const std::optional<std::string> meant = near_miss(name, names);
  return fail(Fault::not_found, "unknown_workflow",
              fmt::format("No workflow is named `{}`. {}", name,
                          meant ? fmt::format("Did you mean `{}`?", *meant) : "Publish it first."));
}

Result<store::WorkflowRecord> find_workflow_version(store::Workflows& workflows, std::string_view name,
                                                    std::optional<std::int64_t> version) {
  auto found = version ? workflows.find(name, *version) : workflows.newest_published(name);
  if (!found && !version) found = workflows.newest(name);
  if (!found) return unknown_workflow(workflows, name, std::to_string(version.value_or(0)));
  return *std::move(found);
}

// Adds the descriptions to the rows of a page, and ends the page early if they are very long.
Listing<store::WorkflowRecord> with_descriptions(store::Workflows& workflows,
                                                 std::vector<store::WorkflowRecord> rows, const Page& page) {
  BoundedListing<store::WorkflowRecord> listing(page.limit);
  for (store::WorkflowRecord& row : rows) {
    if (!listing.has_room()) return std::move(listing).finish(true);
    row.description = workflows.description(row.id);
    const std::size_t bytes = row.description.size();
    listing.add(std::move(row), bytes);
  }
  return std::move(listing).finish(false);
}

Failure rejection_of(const compiler::Compilation& compilation, Json report) {
  const auto& findings = compilation.findings;
  const auto errors = std::ranges::count(findings, compiler::Severity::error, &compiler::Finding::severity);
  const auto first = std::ranges::find(findings, compiler::Severity::error, &compiler::Finding::severity);
  ensure(first != findings.end(), "a document without a plan has an error");
  return Failure(Error{.fault = Fault::unprocessable,
                       .code = "invalid_workflow",
                       .message = fmt::format("The workflow has {} error{}. Line {}: {}", errors,
                                              errors == 1 ? "" : "s", first->line, first->message),
                       .details = std::move(report)});
}

}  // namespace

Result<ResolvedWorkflow> resolve_workflow(const Context& context, Id account, std::string_view reference) {
  const std::size_t at = reference.find('@');
  const std::string name = excerpt(reference.substr(0, at));
  const auto version = at == std::string_view::npos ? std::nullopt : parse_integer(reference.substr(at + 1));
  if (at != std::string_view::npos && !version) {
    return fail(
        Fault::invalid, "unknown_workflow",
        fmt::format("`{}` names no workflow: write NAME, or NAME@3 for a version.", excerpt(reference)));
  }
  Result<StoredWorkflow> stored = get_workflow(context, account, name, version);
  if (!stored && stored.error().fault == Fault::not_found) stored.error().fault = Fault::invalid;
  const auto [record, document] = TRY(std::move(stored));
  if (record.retired) {
    return fail(
        Fault::invalid, "workflow_retired",
        fmt::format("{}@{} is retired. Restore it, or publish another version.", name, record.version));
  }
  const compiler::Compilation compilation = compiler::load_published(document);
  if (!compilation.plan) return rejection_of(compilation, {});
  return ResolvedWorkflow{record.id, record.name, record.version, compilation.plan};
}

Result<compiler::Compilation> validate_workflow(const Context& context, std::string_view document) {
  compiler::Compilation compilation = compiler::compile(document, &context.config.catalog);
  if (compilation.plan) return compilation;
  return rejection_of(compilation, compiler::report(compilation, context.config.catalog, false));
}

Result<PublishedWorkflow> publish_workflow(const Context& context, Id account, std::string_view document,
                                           bool dry_run, std::optional<std::int64_t> expected_version) {
  const compiler::Compilation compilation = TRY(validate_workflow(context, document));
  const plan::Plan& plan = *compilation.plan;

  const auto publish = [&](store::Sql& sql) -> Result<PublishedWorkflow> {
    store::Workflows workflows = workflows_of(context, sql, account);
    if (!dry_run) sql.lock("workflows", account);
    store::WorkflowRecord version = workflows.newest(plan.name).value_or(store::WorkflowRecord{});
    const bool created = version.digest != plan.digest;
    if (created) {
      TRY(check_newest_version("workflow", plan.name, version.version, expected_version));
      version = {.name = plan.name,
                 .version = version.version + 1,
                 .digest = plan.digest,
                 .description = plan.description,
                 .published_at = context.now()};
      if (!dry_run) workflows.insert(version, document);
    }
    return PublishedWorkflow{version, created, compilation.findings, compilation.plan};
  };
  return dry_run ? context.database.read(publish) : context.database.write(publish);
}

Result<Listing<Workflow>> list_workflows(const Context& context, Id account, std::string_view after_name,
                                         const Page& page) {
  return context.database.read([&](store::Sql& sql) {
    store::Workflows workflows = workflows_of(context, sql, account);
    auto found =
        with_descriptions(workflows, workflows.newest_of_each(after_name, page.rows_to_read()), page);
    Listing<Workflow> listing{.has_more = found.has_more};
    for (store::WorkflowRecord& newest : found.rows) {
      const auto in_use = newest.retired ? workflows.newest_published(newest.name) : newest;
      listing.rows.push_back({std::move(newest), in_use ? std::optional(in_use->version) : std::nullopt});
    }
    return listing;
  });
}

Result<Listing<store::WorkflowRecord>> list_workflow_versions(const Context& context, Id account,
                                                              std::string_view name, const Page& page) {
  return context.database.read([&](store::Sql& sql) -> Result<Listing<store::WorkflowRecord>> {
    store::Workflows workflows = workflows_of(context, sql, account);
    if (!workflows.newest(name)) return unknown_workflow(workflows, name);
    return with_descriptions(workflows, workflows.versions(name, page.below(), page.rows_to_read()), page);
  });
}

Result<StoredWorkflow> get_workflow(const Context& context, Id account, std::string_view name,
                                    std::optional<std::int64_t> version) {
  return context.database.read([&](store::Sql& sql) -> Result<StoredWorkflow> {
    store::Workflows workflows = workflows_of(context, sql, account);
    const store::WorkflowRecord record = TRY(find_workflow_version(workflows, name, version));
    return StoredWorkflow{record, workflows.document(record.id)};
  });
}

Result<store::WorkflowRecord> set_workflow_retired(const Context& context, Id account, std::string_view name,
                                                   std::int64_t version, bool retired) {
  return context.database.write([&](store::Sql& sql) -> Result<store::WorkflowRecord> {
    store::Workflows workflows = workflows_of(context, sql, account);
    store::WorkflowRecord record = TRY(find_workflow_version(workflows, name, version));
    workflows.set_retired(record.id, retired);
    record.retired = retired;
    return record;
  });
}

}  // namespace otium::service
