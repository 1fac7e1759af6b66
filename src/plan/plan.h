#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/money.h"
#include "base/time.h"
#include "plan/catalog.h"
#include "plan/endpoint.h"
#include "plan/shortcut.h"

namespace otium::schema {
class Schema;
}

namespace otium::plan {

enum class StepKind : std::uint8_t {
  model,
  tool,
  external,
  passthrough,  // an ordinary batch line: the run's input is the request
  value,        // its output is its template, filled in
};

// How many tasks a step has, and what its output is made of.
enum class Repeat : std::uint8_t {
  once,
  for_each,  // one for each element or chunk of a list; the output is the list of their results
  samples,   // a fixed number that ask the same; likewise
  reduce,    // see plan/reduction.h
};

// The most tasks of one step: as many as a batch has lines, so that a set step can go over any run set.
inline constexpr int most_tasks = 2'000'000;

// Whom a step's answer serves. See core/reuse.h.
enum class Reuse : std::uint8_t {
  item,   // the item and element that bought it
  any,    // every equal request
  never,  // only a resume or a continuation
};

struct AttemptPolicy {
  int retries = 0;
  bool feedback = false;
  std::string fallback_product;  // empty: no fallback
  int fallback_retries = 0;

  int max_attempts() const { return 1 + retries + (fallback_product.empty() ? 0 : 1 + fallback_retries); }
  bool is_fallback(int attempt) const { return attempt > 1 + retries; }  // attempts count from 1
};

// For one attempt. Token counts are guessed where the document gives none.
struct Estimate {
  std::int64_t tokens_in = 0;
  std::int64_t tokens_out = 0;
  bool declares_tokens = false;
  std::optional<Duration> p50;
  std::optional<Duration> p95;
  int rounds = 1;  // of calls that must follow one another, which only a `reduce` has more of
};

// A step's condition, list, templates and validators, which only plan/evaluate.h reads.
struct Logic;

struct ResultShape;  // see plan/result_rows.h

struct Step {
  std::string key;
  StepKind kind = StepKind::model;
  bool set_scope = false;
  // The compiler added it to serve a shortcut. It is in no output line, and its failure is not its run's.
  bool is_helper = false;
  std::vector<int> upstream;  // every step of the same scope that it reads or follows
  int depth = 0;              // the length of the longest chain before it
  bool is_optional = false;
  Repeat repeat = Repeat::once;
  int max_tasks = 1;                 // a limit, except for a `reduce`, where it is a guess
  int typical_tasks = 1;             // a guess for as long as its list is unknown
  bool leaves_out_failures = false;  // it succeeds unless all its tasks fail
  Estimate estimate;
  Reuse reuse = Reuse::item;
  // Of the template of its request, and different for each step of a plan. It outlasts a change of key.
  std::uint64_t request_digest = 0;

  std::string product;
  Endpoint endpoint = Endpoint::chat;
  AttemptPolicy policy;
  bool allow_truncated = false;
  std::optional<Json> response_schema;  // to ask the backend for, references inlined
  std::optional<Shortcut> shortcut;

  std::string tool_endpoint;
  std::string tool_name;
  Duration timeout{};  // of a tool call, or of a park
  bool skip_on_timeout = false;
  std::optional<Json> output_schema;  // of its json_schema validator, references inlined, for forms

  std::vector<int> gathers;  // of a set step, the item steps that it reads or follows
  // Of a set step whose list is drawn from all the outputs of an item step, and so can be read in pages.
  std::optional<int> lists_outputs_of;
  std::vector<std::string> assets;  // the names of those that it reads
  int line = 1;                     // of its key in the document

  std::shared_ptr<const Logic> logic;  // null for a passthrough step

  bool makes_calls() const { return kind != StepKind::external && kind != StepKind::value; }
  bool has_elements() const { return repeat != Repeat::once; }
  bool gives_list() const { return repeat == Repeat::for_each || repeat == Repeat::samples; }
  bool is_embedding() const { return kind == StepKind::model && endpoint == Endpoint::embeddings; }
  // Whether it waits for no step but its own helpers.
  bool is_first() const;

  const std::string& product_for(int attempt) const {
    return policy.is_fallback(attempt) ? policy.fallback_product : product;
  }
};

// A property of the input that names a file. The client puts what the workflow reads of it in its place.
struct FileProperty {
  std::string name;
  bool needs_text = false;
  bool needs_url = false;
};

struct AssetDeclaration {
  std::string name;
  bool keyed = false;
};

// A compiled workflow. Immutable, so any thread may read it.
struct Plan {
  std::string name;
  std::string description;
  std::string digest;  // of its content, ignoring comments, layout and line ends
  std::string asset_bundle;
  std::vector<AssetDeclaration> assets;
  std::shared_ptr<const schema::Schema> input_schema;  // null when it has none
  std::optional<Json> input_schema_json;               // the same, references inlined, for typing tables
  std::vector<FileProperty> files;
  std::vector<Step> steps;          // each after its upstream, otherwise as written
  std::vector<int> gathered;        // the steps whose outputs a set step reads
  std::vector<int> gathered_whole;  // those of them that are read in any other way than as such a list
  std::shared_ptr<const ResultShape> result;  // null when it has none

  std::optional<int> find_step(std::string_view key) const;
  bool has_set_steps() const;
  bool has_shortcuts() const;
  bool may_call(std::string_view product) const;  // an ordinary batch may call any
};

std::string_view name_of(StepKind kind);  // an ordinary line counts as a model step
std::string_view name_of(Repeat repeat);

// The plan of an ordinary batch: one passthrough step, "request".
std::shared_ptr<const Plan> passthrough_plan(Endpoint endpoint = Endpoint::chat);

}  // namespace otium::plan
