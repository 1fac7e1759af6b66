#include "expr/path.h"

#include <algorithm>
#include <array>

#include "base/result.h"
#include "expr/scanner.h"

namespace otium::expr {
namespace {

// Orders the reasons for a missing value. A failure upstream outranks a skip, so that it is always reported.
// A skip outranks this step's own failure, since a step that is skipped needs none of its values.
int precedence(Reason reason) {
  constexpr std::array lowest_first{Reason::none,        Reason::missing_binding,  Reason::missing_asset_key,
                                    Reason::guard_false, Reason::upstream_skipped, Reason::upstream_failed};
  return static_cast<int>(std::ranges::find(lowest_first, reason) - lowest_first.begin());
}

// Goes as far as the first `[*]`, and leaves `fields` at it.
const Json* descend(const Json* value, std::span<const Segment>& fields) {
  for (; value && !fields.empty() && !fields.front().is_every; fields = fields.subspan(1)) {
    if (const std::optional<std::size_t> position = fields.front().position) {
      value = *position < value->elements().size() ? &value->elements()[*position] : nullptr;
    } else {
      value = value->find(fields.front().name);
    }
  }
  return value;
}

template <class Kind>
const Kind* find_asset(const Path& path, const Scope& scope) {
  const auto found = scope.assets.find(path.asset_name());
  return found == scope.assets.end() ? nullptr : std::get_if<Kind>(&found->second);
}

const Json* find_root(const Path& path, const Scope& scope, Json& scratch, MissingValue& missing) {
  switch (path.root) {
    case Root::input: return &scope.input;
    case Root::each_value: return scope.each_value;
    case Root::each_index: return &(scratch = scope.each_index);
    case Root::answer: return scope.output;
    case Root::step_status: return &(scratch = name_of(scope.steps[path.step].status));
    case Root::step_output: {
      const Reason blocked = blocks_readers(scope.steps[path.step]);
      missing.note(blocked, &path);
      return blocked == Reason::none ? &scope.steps[path.step].output : nullptr;
    }
    case Root::asset: {
      const std::string* text = find_asset_text(path, scope, missing);
      return text ? &(scratch = *text) : nullptr;
    }
    case Root::unbound: break;
  }
  ensure(false, "only a bound path is evaluated");
  return nullptr;
}

const Json* find_without_fallback(const Path& path, const Scope& scope, Json& scratch,
                                  MissingValue& missing) {
  const Json* root = find_root(path, scope, scratch, missing);
  const Json* value = root ? find_below(*root, path.fields(), scratch) : nullptr;
  if (!value) missing.note(Reason::missing_binding, &path);
  return value;
}

}  // namespace

std::string Path::text(std::size_t length) const {
  std::string spelled;
  for (const Segment& segment : std::span(segments).first(length)) {
    if (segment.is_every) {
      spelled += "[*]";
    } else if (segment.position) {
      spelled += '[' + std::to_string(*segment.position) + ']';
    } else if (is_plain_name(segment.name)) {
      spelled += (spelled.empty() ? "" : ".") + segment.name;
    } else {
      spelled += '[' + Json(segment.name).dump() + ']';
    }
  }
  return spelled;
}

std::string Path::text() const {
  std::string spelled = text(segments.size()) + (index.empty() ? "" : '[' + index.front().text() + ']');
  for (const Path& alternative : alternatives) spelled += " ?? " + alternative.text();
  return default_value ? spelled + " ?? " + default_value->dump() : spelled;
}

void MissingValue::note(Reason met, const Path* at) {
  if (met != Reason::none && precedence(met) > precedence(reason)) *this = {met, at};
}

Reason blocks_readers(const StepResult& result) {
  switch (result.disposition()) {
    case Disposition::ok: return Reason::none;
    case Disposition::pruned: return Reason::upstream_skipped;
    case Disposition::degraded: break;
  }
  return Reason::upstream_failed;
}

const Json* find_value(const Path& path, const Scope& scope, Json& scratch, MissingValue& missing) {
  if (!path.has_fallback()) return find_without_fallback(path, scope, scratch, missing);
  MissingValue passed_over;
  const Json* value = find_without_fallback(path, scope, scratch, passed_over);
  const auto is_found = [&] { return value && !value->is_null(); };
  for (const Path& alternative : path.alternatives) {
    if (!is_found()) value = find_without_fallback(alternative, scope, scratch, passed_over);
  }
  if (!is_found() && path.default_value) return &*path.default_value;
  if (!value) missing.note(passed_over.reason, passed_over.path);
  return value;
}

const Json* find_below(const Json& value, std::span<const Segment> fields, Json& scratch) {
  const Json* reached = descend(&value, fields);
  if (!reached || fields.empty()) return reached;
  if (!reached->is_array()) return nullptr;
  Json::Array found;
  for (const Json& element : reached->elements()) collect_from(element, fields.subspan(1), found);
  return &(scratch = std::move(found));
}

void collect_from(const Json& element, std::span<const Segment> fields, Json::Array& found) {
  const Json* reached = element.is_null() ? nullptr : descend(&element, fields);
  if (!reached) return;
  if (fields.empty()) return found.push_back(*reached);
  for (const Json& inner : reached->elements()) collect_from(inner, fields.subspan(1), found);
}

const std::string* find_keyed_text(const Path& asset, const Scope& scope, const Json& key) {
  const auto* texts = find_asset<KeyedAsset>(asset, scope);
  if (!texts || !(key.is_string() || key.is_number() || key.is_bool())) return nullptr;
  const auto found = key.is_string() ? texts->find(key.text()) : texts->find(key.dump());
  return found == texts->end() ? nullptr : &found->second;
}

const std::string* find_asset_text(const Path& path, const Scope& scope, MissingValue& missing) {
  if (path.index.empty()) {
    const auto* text = find_asset<std::string>(path, scope);
    if (!text) missing.note(Reason::missing_binding, &path);
    return text;
  }
  Json scratch;
  const Json* key = find_value(path.index.front(), scope, scratch, missing);
  if (!key) return nullptr;
  const std::string* text = find_keyed_text(path, scope, *key);
  if (!text) missing.note(path.fails_on_miss ? Reason::missing_asset_key : Reason::guard_false, &path);
  return text;
}

void append_text(std::string& out, const Json& value) {
  if (value.is_string()) {
    out += value.text();
  } else {
    value.dump_to(out);
  }
}

}  // namespace otium::expr
