#pragma once

#include <optional>
#include <string>

#include "service/submit/draft.h"
#include "store/tables/files.h"
#include "tables/spellings.h"

namespace otium::service {

// How to read a file as a table of items for a workflow.
struct TableRequest {
  std::string workflow;  // `name` or `name@3`
  std::string id_column;
  std::string sheet;
  tables::Conventions conventions;
  std::optional<std::int64_t> sample;  // only so many of its rows, as `--sample` draws them
};

// What two requests must share to read a table alike. The workflow's version is not part of it.
Json reading_of(const TableRequest& table);

struct BatchRequest {
  Id input_file = 0;
  std::string endpoint;
  std::string completion_window;  // empty: the catalog's default
  Json metadata;
  std::optional<Duration> output_lifetime;
  bool reuse = false;  // it takes answers from the account's earlier run sets
  bool takes_shortcuts = true;
  std::optional<Money> max_cost;
  ExpectedVersions expected;
  std::optional<TableRequest> table;  // without it, the file holds batch lines

  std::optional<std::string> idempotency_key;
  bool is_retry = false;  // the client says that it has sent this request before
};

// All but how the request was sent.
Json to_json(const BatchRequest& request);
BatchRequest batch_request_from(const Json& stored);

// Refuses a file that was uploaded for another purpose.
Result<store::FileRecord> find_input_file(const Context& context, Id account, const BatchRequest& request);

// Gives the draft what the request says about its run set, unless the request expects other versions.
Result<> apply_request(Draft& draft, const BatchRequest& request,
                       const std::optional<std::string>& request_key);

}  // namespace otium::service
