#pragma once

#include <deque>
#include <string>
#include <vector>

#include "service/context.h"
#include "store/lineage.h"
#include "store/open_set.h"
#include "tables/item.h"

namespace otium::service {

// A run set, perhaps with its continuations, whose content has not been deleted.
struct OpenJob {
  store::Lineage lineage;
  store::OpenSet origin;
  Json table;  // as `store::read_table` gives it
};

// With `whole`, it is the chain that the run set belongs to, and otherwise that run set alone.
Result<OpenJob> open_job(const Context& context, store::Sql& sql, Id account, Id run_set, bool whole);

// An item and its latest result, unsealed and not yet parsed.
struct JobItem {
  Id run = 0;  // of the origin
  std::string custom_id;
  std::string input;
  std::string cells;  // empty unless the job came from a table
  std::string line;   // of output. Until the item has ended, one with the status `pending` and no steps
  bool has_ended = false;

  tables::Item parse(bool with_input) const;
};

// Gives every item from `first_run` on, in order. It reads a few megabytes at a time, each in a short
// transaction, and refers to the context and the job.
class JobReader {
 public:
  JobReader(const Context& context, const OpenJob& job, Id first_run)
      : context_(context), job_(job), next_line_(first_run), next_input_(first_run) {}

  Result<std::optional<JobItem>> next();

 private:
  Result<> read_lines();
  Result<> read_inputs();

  const Context& context_;
  const OpenJob& job_;
  Id next_line_;
  Id next_input_;
  std::deque<std::pair<Id, std::string>> lines_;  // that are read, and whose items are not yet given
  std::deque<JobItem> items_;
};

// Stands in for the table of a job that came as batch lines: a column for each property of the inputs, in
// the order in which they are first seen.
class InputColumns {
 public:
  Json cells_of(const Json& input);  // as in tables::Item
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
};

}  // namespace otium::service
