#include <algorithm>
#include <iterator>
#include <limits>
#include <optional>
#include <unordered_map>

#include <boost/json/basic_parser_impl.hpp>

#include "base/json.h"

namespace otium {
namespace {

// Makes one member of each repeated key, in time that stays linear for a large object.
class MemberCollector {
 public:
  explicit MemberCollector(std::size_t count) : indexed_(count > 16) { members_.reserve(count); }

  void add(std::string&& key, Json&& value) {
    if (Json* earlier = find(key)) {
      *earlier = std::move(value);
      return;
    }
    Json::Member& member = members_.emplace_back(std::move(key), std::move(value));
    if (indexed_) index_.emplace(member.first, &member.second);
  }

  Json finish() { return std::move(members_); }

 private:
  Json* find(const std::string& key) {
    if (indexed_) {
      const auto found = index_.find(key);
      return found == index_.end() ? nullptr : found->second;
    }
    const auto found = std::ranges::find(members_, key, &Json::Member::first);
    return found == members_.end() ? nullptr : &found->second;
  }

  bool indexed_;
  Json::Object members_;
  std::unordered_map<std::string_view, Json*> index_;
};

// Receives Boost's events. Finished values and keys wait on stacks until their container closes.
struct TreeBuilder {
  using Status = boost::json::error_code;
  using Text = boost::json::string_view;
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  Json::Array values;
  std::vector<std::string> keys;
  std::string pieces;

  std::string completed(Text last) {
    if (pieces.empty()) return {last.data(), last.size()};
    pieces.append(last.data(), last.size());
    return std::exchange(pieces, {});
  }
  bool add_piece(Text piece) {
    pieces.append(piece.data(), piece.size());
    return true;
  }
  template <class T>
  bool add(T&& value) {
    values.emplace_back(std::forward<T>(value));
    return true;
  }

  bool on_array_end(std::size_t count, Status&) {
    const auto first = values.end() - static_cast<std::ptrdiff_t>(count);
    Json::Array elements(std::make_move_iterator(first), std::make_move_iterator(values.end()));
    values.resize(values.size() - count);
    return add(std::move(elements));
  }
  bool on_object_end(std::size_t count, Status&) {
    MemberCollector object(count);
    for (std::size_t left = count; left > 0; --left) {
      object.add(std::move(keys[keys.size() - left]), std::move(values[values.size() - left]));
    }
    keys.resize(keys.size() - count);
    values.resize(values.size() - count);
    return add(object.finish());
  }
  bool on_key(Text last, std::size_t, Status&) {
    keys.push_back(completed(last));
    return true;
  }
  bool on_key_part(Text piece, std::size_t, Status&) { return add_piece(piece); }
  bool on_string_part(Text piece, std::size_t, Status&) { return add_piece(piece); }
  bool on_number_part(Text piece, Status&) { return add_piece(piece); }
  bool on_string(Text last, std::size_t, Status&) { return add(completed(last)); }
  bool on_int64(std::int64_t, Text last, Status&) { return add(Json::Number{completed(last)}); }
  bool on_uint64(std::uint64_t, Text last, Status&) { return add(Json::Number{completed(last)}); }
  bool on_double(double, Text last, Status&) { return add(Json::Number{completed(last)}); }
  bool on_bool(bool value, Status&) { return add(value); }
  bool on_null(Status&) { return add(nullptr); }
  static bool on_document_begin(Status&) { return true; }
  static bool on_document_end(Status&) { return true; }
  static bool on_array_begin(Status&) { return true; }
  static bool on_object_begin(Status&) { return true; }
  static bool on_comment_part(Text, Status&) { return true; }
  static bool on_comment(Text, Status&) { return true; }
};

JsonError describe_failure(const boost::json::error_code& status, std::size_t offset, std::size_t max_depth) {
  using Kind = JsonError::Kind;
  if (status == boost::json::error::too_deep) {
    return {Kind::too_deep, offset,
            "the JSON is nested more than " + std::to_string(max_depth) + " levels deep"};
  }
  if (status == boost::json::error::incomplete) return {Kind::incomplete, offset, "the JSON ends too early"};
  if (!status || status == boost::json::error::extra_data) {
    return {Kind::trailing_text, offset, "more text follows the JSON value"};
  }
  return {Kind::syntax, offset, status.message()};
}

// The offset at which the text passes `max_json_values`, if it does. It builds nothing, so a refusal takes no
// memory. Every value or key but the outermost follows an opening bracket, a comma or a colon.
std::optional<std::size_t> find_excess_value(std::string_view text) {
  if (text.size() <= 2 * max_json_values) return std::nullopt;  // each takes a character and a separator
  std::size_t values = 0;
  bool expects_value = true;
  bool in_string = false;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const char sign = text[offset];
    if (in_string) {
      if (sign == '\\') ++offset;
      in_string = sign != '"';
    } else if (sign > ' ') {
      if (expects_value && sign != ']' && sign != '}' && ++values > max_json_values) return offset;
      expects_value = sign == '[' || sign == '{' || sign == ',' || sign == ':';
      in_string = sign == '"';
    }
  }
  return std::nullopt;
}

}  // namespace

std::expected<Json, JsonError> parse_json(std::string_view text) {
  if (const std::optional<std::size_t> offset = find_excess_value(text)) {
    return std::unexpected(
        JsonError{JsonError::Kind::too_many_values, *offset,
                  "the JSON has more than " + std::to_string(max_json_values) + " values and keys"});
  }
  return parse_json(text, max_json_depth);
}

std::expected<Json, JsonError> parse_json(std::string_view text, std::size_t max_depth) {
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::basic_parser<TreeBuilder> parser(options);
  parser.handler().values.reserve(16);
  parser.handler().keys.reserve(16);
  boost::json::error_code status;
  const std::size_t used = parser.write_some(false, text.empty() ? "" : text.data(), text.size(), status);
  if (status || used < text.size()) return std::unexpected(describe_failure(status, used, max_depth));
  return std::move(parser.handler().values.back());
}

}  // namespace otium
