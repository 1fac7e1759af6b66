#include "store/tables/workflows.h"

#include <utility>

#include "store/vault.h"

namespace otium::store {

Id Workflows::insert(const WorkflowRecord& workflow, std::string_view document) {
  const Id id = sql_.insert(
      "INSERT INTO workflow_versions (account_id, name, version, digest, status, sealed, published_at) "
      "VALUES ($1, $2, $3, $4, 'published', '', $5) RETURNING id",
      {account_, workflow.name, workflow.version, workflow.digest, workflow.published_at});
  sql_.execute("UPDATE workflow_versions SET sealed = $2, sealed_description = $3 WHERE id = $1",
               {id, Bytes{key_.seal(document, id)}, Bytes{key_.seal(workflow.description, id)}});
  return id;
}

void Workflows::set_retired(Id id, bool retired) {
  sql_.execute("UPDATE workflow_versions SET status = $2 WHERE id = $1",
               {id, retired ? "retired" : "published"});
}

std::optional<WorkflowRecord> Workflows::find(std::string_view name, std::int64_t version) {
  return select_one("name = $2 AND version = $3", {account_, name, version});
}

std::optional<WorkflowRecord> Workflows::newest(std::string_view name) {
  return select_one("name = $2 ORDER BY version DESC LIMIT 1", {account_, name});
}

std::optional<WorkflowRecord> Workflows::newest_published(std::string_view name) {
  return select_one("name = $2 AND status = 'published' ORDER BY version DESC LIMIT 1", {account_, name});
}

std::vector<WorkflowRecord> Workflows::versions(std::string_view name, std::int64_t below,
                                                std::int64_t limit) {
  return select("name = $2 AND version < $3 ORDER BY version DESC LIMIT $4", {account_, name, below, limit});
}

std::vector<WorkflowRecord> Workflows::newest_of_each(std::string_view after_name, std::int64_t limit) {
  return select(
      R"((name, version) IN (SELECT name, MAX(version) FROM workflow_versions WHERE account_id = $1 AND name > $2
                            GROUP BY name ORDER BY name LIMIT $3)
         ORDER BY name)",
      {account_, after_name, limit});
}

std::string Workflows::document(Id id) {
  const auto sealed = sql_.scalar<std::string>("SELECT sealed FROM workflow_versions WHERE id = $1", {id});
  return unseal(key_, sealed.value_or(""), id);
}

std::string Workflows::description(Id id) {
  const auto sealed =
      sql_.scalar<std::string>("SELECT sealed_description FROM workflow_versions WHERE id = $1", {id});
  return key_.open(sealed.value_or(""), id).value_or("");
}

std::vector<WorkflowRecord> Workflows::select(std::string_view clauses, Values values) {
  const std::string statement =
      "SELECT id, name, version, digest, published_at, status FROM workflow_versions "
      "WHERE account_id = $1 AND " +
      std::string(clauses);
  return sql_.all(statement, values, [](Row& row) {
    WorkflowRecord workflow;
    row.into(workflow.id, workflow.name, workflow.version, workflow.digest, workflow.published_at);
    workflow.retired = row.next<std::string_view>() == "retired";
    return workflow;
  });
}

std::optional<WorkflowRecord> Workflows::select_one(std::string_view clauses, Values values) {
  std::vector<WorkflowRecord> found = select(clauses, values);
  if (found.empty()) return std::nullopt;
  found.front().description = description(found.front().id);
  return std::move(found.front());
}

}  // namespace otium::store
