#include "service/reuse/item_identity.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <boost/unordered/unordered_flat_set.hpp>

#include "plan/input_fields.h"
#include "store/tables/run_sets.h"

namespace otium::service {
namespace {

// Batches that were submitted without reuse each have an item of their own under the same name. A row takes
// the answers of this many besides the newest, and those with another input only while the list of all is
// short.
constexpr std::uint8_t most_other_items = 8;
constexpr std::size_t short_list_of_other_items = 1'000'000;

// The order of a table's columns, or of an object's keys, makes no other item.
void append_with_sorted_keys(std::string& text, const Json& value) {
  if (!value.is_object() && !value.is_array()) return value.dump_to(text);
  std::vector<const Json::Member*> members;
  members.reserve(value.members().size());
  for (const Json::Member& member : value.members()) members.push_back(&member);
  std::ranges::sort(members, {}, [](const Json::Member* member) { return std::string_view(member->first); });
  text += value.is_object() ? '{' : '[';
  for (const Json::Member* member : members) {
    append_quoted(text, member->first);
    append_with_sorted_keys(text, member->second);
    text += ',';
  }
  for (const Json& element : value.elements()) {
    append_with_sorted_keys(text, element);
    text += ',';
  }
  text += ']';
}

// A name together with an input.
std::int64_t both(std::int64_t name, std::int64_t input) { return name ^ input; }

}  // namespace

ItemNamer::ItemNamer(const Key& key, const plan::Plan& plan) : key_(key) {
  const bool declares_properties = plan.input_schema_json && plan.input_schema_json->find("properties");
  if (!declares_properties && !plan::reads_whole_input(plan)) compared_fields_ = plan::input_fields(plan);
}

std::int64_t ItemNamer::hash_input(const Json& input) const {
  std::string text;
  append_with_sorted_keys(text, input);
  return key_.blind(text);
}

// These hashes are stored, so what goes into them must never change.
store::ItemHashes ItemNamer::name(const tables::Item& item) {
  const std::int64_t input = full_input_hash_ = hash_input(item.input);
  if (item.is_numbered && item.equal_rows_left_out > 0) numbered_inputs_[input] += item.equal_rows_left_out;
  const std::int64_t name = key_.blind(
      item.is_numbered ? fmt::format("#{} {}", input, numbered_inputs_[input]++) : "=" + item.custom_id);
  const auto is_compared = [&](const Json::Member& member) {
    return std::ranges::contains(compared_fields_, member.first);
  };
  if (compared_fields_.empty() || std::ranges::all_of(item.input.members(), is_compared))
    return {name, input};
  return {name, hash_input(item.input.members() | std::views::filter(is_compared) |
                           std::ranges::to<Json::Object>())};
}

// Goes through the known items twice, the newest run set first: to match names, and then to find rows that
// have gone.
class ItemMatches::Matcher {
 public:
  Matcher(const Context& context, const std::vector<store::RunSet>& sets, ItemMatches& matches)
      : context_(context),
        sets_(sets),
        rows_(matches.rows_),
        other_items_(matches.other_items_),
        others_taken_(rows_.size()) {
    rows_by_name_.reserve(rows_.size());
    for (std::uint32_t row = 0; row < rows_.size(); ++row) rows_by_name_.emplace(rows_[row].hashes.name, row);
  }

  Result<> match() {
    TRY(for_each_known_item([&](const store::KnownItem& known) { match_name(known); }));
    if (has_gone_rows_) {
      TRY(hand_over_by(InputHash::compared_fields));
      TRY(hand_over_by(InputHash::full));
    }
    std::ranges::sort(other_items_);
    other_items_.erase(std::ranges::unique(other_items_).begin(), other_items_.end());
    return {};
  }

 private:
  enum class InputHash : std::uint8_t { compared_fields, full };

  Result<> hand_over_by(InputHash kind) {
    new_rows_.clear();
    for (std::uint32_t index = 0; index < rows_.size(); ++index) {
      const Row& row = rows_[index];
      if (row.item != 0 || (kind == InputHash::full && row.full_input_hash == row.hashes.input)) continue;
      new_rows_.emplace_back(kind == InputHash::full ? row.full_input_hash : row.hashes.input, index);
    }
    if (new_rows_.empty()) return {};
    std::ranges::sort(new_rows_);
    return for_each_known_item([&](const store::KnownItem& known) { hand_over(known); });
  }

  Result<> for_each_known_item(const std::function<void(const store::KnownItem&)>& visit) const {
    constexpr Id items_in_page = 65'536;
    for (const store::RunSet& set : sets_) {
      for (Id first = set.first_run; first <= set.last_item(); first += items_in_page) {
        TRY(context_.database.read([&](store::Sql& sql) {
          store::read_known_items(sql, first, std::min(first + items_in_page - 1, set.last_item()), visit);
        }));
      }
    }
    return {};
  }

  void match_name(const store::KnownItem& known) {
    if (known.replaces) handed_over_.insert(both(*known.replaces, known.hashes.input));
    const auto found = rows_by_name_.find(known.hashes.name);
    if (found == rows_by_name_.end()) {
      has_gone_rows_ = true;
      return;
    }
    const std::uint32_t index = found->second;
    Row& row = rows_[index];
    const bool has_same_input = known.hashes.input == row.hashes.input;
    if (row.item == 0) row.item = known.item;
    if (row.item == known.item) {
      if (has_same_input && !std::exchange(row.is_recorded, true)) row.replaces = known.replaces;
    } else if (others_taken_[index] < most_other_items &&
               (has_same_input || other_items_.size() < short_list_of_other_items)) {
      ++others_taken_[index];
      other_items_.emplace_back(index, known.item);
    }
  }

  // A row that took over from one which is here again has the same answers as that one, and so has none to
  // give.
  void hand_over(const store::KnownItem& known) {
    const std::int64_t input = known.hashes.input;
    if (rows_by_name_.contains(known.hashes.name) ||
        (known.replaces && rows_by_name_.contains(*known.replaces)))
      return;
    const auto equal_rows =
        std::ranges::equal_range(new_rows_, input, {}, [](const auto& row) { return row.first; });
    const auto next = std::ranges::partition_point(
        equal_rows, [&](const auto& row) { return rows_[row.second].has_replaced; });
    if (next == equal_rows.end() || !handed_over_.insert(both(known.hashes.name, input)).second) return;
    Row& row = rows_[next->second];
    row.item = known.item;
    row.replaces = known.hashes.name;
    row.hashes.input = input;
    handed_over_.insert(both(known.hashes.name, row.full_input_hash));  // it may be known by that hash too
    row.has_replaced = true;
  }

  const Context& context_;
  const std::vector<store::RunSet>& sets_;
  std::deque<Row>& rows_;
  std::vector<std::pair<std::size_t, Id>>& other_items_;
  std::vector<std::uint8_t> others_taken_;  // by row
  boost::unordered_flat_map<std::int64_t, std::uint32_t> rows_by_name_;
  std::vector<std::pair<std::int64_t, std::uint32_t>>
      new_rows_;                                         // the input and the row, of each with a new name
  boost::unordered_flat_set<std::int64_t> handed_over_;  // rows that another has taken over from
  bool has_gone_rows_ = false;
};

Result<std::optional<ItemMatches>> ItemMatches::find(const Context& context, Id account, const Key& key,
                                                     const plan::Plan& plan, const tables::ItemSource& rows) {
  const std::vector<store::RunSet> sets = TRY(context.database.read([&](store::Sql& sql) {
    return store::select_run_sets(
        sql, "account_id = $1 AND (content_deleted_at IS NULL OR is_disposable = 1) ORDER BY id DESC",
        {account});
  }));
  if (sets.empty()) return std::nullopt;

  ItemMatches matches;
  {
    ItemNamer namer(key, plan);
    while (const std::optional<tables::Item> item = TRY(rows()))
      matches.rows_.push_back({namer.name(*item), namer.get_full_input_hash()});
  }
  TRY(Matcher(context, sets, matches).match());
  return matches;
}

ItemIdentity ItemMatches::of_row(std::size_t row) const {
  const Row& found = rows_.at(row);
  ItemIdentity identity{.hashes = found.hashes, .replaces = found.replaces, .is_recorded = found.is_recorded};
  if (found.has_replaced) {
    identity.other_items = {found.item};
  } else if (found.item != 0) {
    identity.item = found.item;
  }
  for (const auto& other :
       std::ranges::equal_range(other_items_, row, {}, [](const auto& one) { return one.first; })) {
    identity.other_items.push_back(other.second);
  }
  return identity;
}

}  // namespace otium::service
