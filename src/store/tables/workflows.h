#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/crypto.h"
#include "base/ids.h"
#include "store/sql/sql.h"

namespace otium::store {

struct WorkflowRecord {
  Id id = 0;
  std::string name;
  std::int64_t version = 0;  // they count from 1 and are never deleted
  std::string digest;
  bool retired = false;
  std::string description;
  Instant published_at;
};

// The workflows of one account, within one transaction.
class Workflows {
 public:
  Workflows(Sql& sql, Id account, const Key& key) : sql_(sql), account_(account), key_(key) {}

  Id insert(const WorkflowRecord& workflow, std::string_view document);
  void set_retired(Id id, bool retired);

  std::optional<WorkflowRecord> find(std::string_view name, std::int64_t version);
  std::optional<WorkflowRecord> newest(std::string_view name);
  std::optional<WorkflowRecord> newest_published(std::string_view name);

  // These two leave out the descriptions, each of which can be as long as a document.
  std::vector<WorkflowRecord> versions(std::string_view name, std::int64_t below, std::int64_t limit);
  std::vector<WorkflowRecord> newest_of_each(std::string_view after_name, std::int64_t limit);

  std::string document(Id id);
  std::string description(
      Id id);  // empty when it is damaged, so that the version can still be listed and retired

 private:
  std::vector<WorkflowRecord> select(std::string_view clauses, Values values);
  std::optional<WorkflowRecord> select_one(std::string_view clauses, Values values);

  Sql& sql_;
  Id account_;
  Key key_;
};

}  // namespace otium::store
