#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "expr/scope.h"

namespace otium::expr {

// One name, list position or `[*]` in a path.
struct Segment {
  std::string name;
  std::optional<std::size_t> position;
  std::size_t offset = 0;  // in the text that it was parsed from
  bool is_every = false;   // `[*]`

  bool enters_list() const { return position || is_every; }
};

// Where a path starts. The parser leaves it unbound, and the compiler binds it.
enum class Root : std::uint8_t {
  unbound,
  input,  // `set` too, which takes the input's place in a set run
  step_output,
  step_status,
  asset,
  each_value,
  each_index,
  answer,
};

struct Path {
  std::vector<Segment> segments;  // all of them, from `input` or `nodes` on
  std::vector<Path> index;        // the one path in brackets that picks a key, if it has one

  // What `??` tries in turn when this path has no value, or null: other paths, and at last a literal.
  std::vector<Path> alternatives;
  std::optional<Json> default_value;

  Root root = Root::unbound;
  std::size_t root_length = 0;  // how many segments name the root
  std::size_t step = 0;
  bool fails_on_miss = false;  // of a keyed asset

  std::size_t offset() const { return segments.front().offset; }
  const std::string& asset_name() const { return segments[1].name; }
  std::span<const Segment> fields() const { return std::span(segments).subspan(root_length); }
  bool has_fallback() const { return !alternatives.empty() || default_value; }
  bool is_asset_alone() const { return root == Root::asset && !has_fallback(); }

  // The canonical spelling of the path, or of its first segments. Equal paths give equal texts.
  std::string text() const;
  std::string text(std::size_t length) const;
};

// Why an evaluation lacked a value, and at which path. Of several reasons, `note` keeps the one that decides
// the step's fate.
struct MissingValue {
  Reason reason = Reason::none;
  const Path* path = nullptr;

  explicit operator bool() const { return reason != Reason::none; }
  void note(Reason met, const Path* at);
};

// Why a step that needs this one's output cannot run, or `none`.
Reason blocks_readers(const StepResult& result);

// Where there is no value, these return null and note the reason in `missing`. A value that is not stored in
// the scope, such as a step's status, is built in `scratch`.
const Json* find_value(const Path& path, const Scope& scope, Json& scratch, MissingValue& missing);
const std::string* find_asset_text(const Path& path, const Scope& scope, MissingValue& missing);

// The value at `fields` below `value`, or null. With a `[*]` among them it is a list, built in `scratch`.
const Json* find_below(const Json& value, std::span<const Segment> fields, Json& scratch);

// Adds to `found` what one element of a list gives for the `fields` that follow a `[*]`. An element that is
// null, or lacks them, gives nothing.
void collect_from(const Json& element, std::span<const Segment> fields, Json::Array& found);

// The text of a keyed asset for `key`, or null.
const std::string* find_keyed_text(const Path& asset, const Scope& scope, const Json& key);

// A string as it is, any other value as compact JSON.
void append_text(std::string& out, const Json& value);

}  // namespace otium::expr
