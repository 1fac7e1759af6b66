#include "store/tables/journal.h"

#include <vector>

#include <fmt/format.h>

#include "store/fields.h"
#include "store/sql/key_list.h"
#include "store/vault.h"

namespace otium::store {
namespace {

constexpr std::string_view entry_columns =
    "id, step, element, status, reason, recorded_at, inherited_from, attempt, product, model, input_tokens, "
    "cached_tokens, output_tokens, usage_estimated, cost, http_status, ran_for, queued_for, sealed";

std::string dump_unless_null(const Json& value) { return value.is_null() ? "" : value.dump(); }

Json parse_unless_empty(std::string_view text) {
  return text.empty() ? Json() : parse_json(text, max_stored_depth).value_or(Json());
}

// A label is stored as the bytes of its members, in this order.
void for_each_member(auto& label, const auto& visit) {
  visit(label.request.digest);
  visit(label.request.copy);
  visit(label.answerer);
  visit(label.step);
  visit(label.round);
  visit(label.origin);
  visit(label.ending);
  visit(label.is_borrowed);
  visit(label.names_model);
}

std::string pack_label(const std::optional<core::AnswerLabel>& label) {
  std::string bytes;
  if (!label) return bytes;
  bytes.reserve(sizeof *label);
  for_each_member(*label, [&](const auto& member) {
    bytes.append(reinterpret_cast<const char*>(&member), sizeof member);
  });
  return bytes;
}

std::optional<core::AnswerLabel> unpack_label(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  core::AnswerLabel label;
  for_each_member(label, [&](auto& member) {
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&member), sizeof member));
  });
  return label;
}

// Nobody reads a copy in a disposable run set for more than its output, except a shortcut.
std::string seal_content(const OpenSet& set, const core::Entry& entry) {
  const plan::Step& step = set.terms.step(entry.task.step);
  const bool is_output_enough =
      set.row.is_disposable && entry.label && entry.label->origin != 0 && !step.shortcut && !step.is_helper;
  const auto if_needed = [&](std::string_view text) { return is_output_enough ? "" : text; };
  return set.key.seal(pack_fields({dump_unless_null(entry.output), if_needed(entry.response),
                                   dump_unless_null(entry.verdicts), entry.detail, pack_label(entry.label),
                                   if_needed(entry.text)}),
                      journal_key(entry.run, entry.sequence));
}

void unpack_content(std::string_view fields, core::Entry& entry) {
  entry.output = parse_unless_empty(take_field(fields));
  entry.response = take_field(fields);
  entry.verdicts = parse_unless_empty(take_field(fields));
  entry.detail = take_field(fields);
  entry.label = unpack_label(take_field(fields));
  entry.text = take_field(fields);
}

// Reads all of `entry_columns` but the last.
core::Entry read_plain_columns(Row& row) {
  core::Entry entry;
  core::Attempt attempt;
  const Id id = row.next<Id>();
  entry.run = id >> sequence_bits;
  entry.sequence = static_cast<int>(id - journal_key(entry.run));
  row.into(entry.task.step, entry.task.element, entry.status, entry.reason, entry.at, entry.inherited_from,
           attempt.number, attempt.product, attempt.model, attempt.usage.input_tokens,
           attempt.usage.cached_tokens, attempt.usage.output_tokens, attempt.usage.estimated, attempt.cost,
           attempt.http_status);
  attempt.sent_at = entry.at - row.next<Duration>();
  attempt.ready_at = attempt.sent_at - row.next<Duration>();
  if (attempt.number > 0) entry.attempt = std::move(attempt);
  return entry;
}

}  // namespace

JournalWriter::JournalWriter()
    : rows_("journal", {"id",          "step",           "element",       "status",        "reason",
                        "recorded_at", "inherited_from", "request",       "attempt",       "product",
                        "model",       "input_tokens",   "cached_tokens", "output_tokens", "usage_estimated",
                        "cost",        "http_status",    "ran_for",       "queued_for",    "sealed"}) {}

void JournalWriter::add(const OpenSet& set, Id item, const core::Entry& entry) {
  ensure(entry.sequence < 1 << sequence_bits, "a run's entries fit its part of the key");
  rows_.add({journal_key(entry.run, entry.sequence), entry.task.step, entry.task.element, entry.status,
             entry.reason, entry.at, entry.inherited_from, index_.add(set, item, entry)});
  if (const auto& attempt = entry.attempt) {
    rows_.add({attempt->number, attempt->product, attempt->model, attempt->usage.input_tokens,
               attempt->usage.cached_tokens, attempt->usage.output_tokens, attempt->usage.estimated,
               attempt->cost, attempt->http_status, entry.at - attempt->sent_at,
               attempt->sent_at - attempt->ready_at});
  } else {
    rows_.add({0, "", "", 0, 0, 0, 0, 0, 0, 0, 0});
  }
  const bool has_content =
      !entry.output.is_null() || !entry.response.empty() || !entry.detail.empty() || entry.label;
  rows_.add({has_content ? Value(rows_.keep(seal_content(set, entry))) : Value()});
}

void JournalWriter::insert(Sql& sql) const {
  rows_.insert(sql);
  index_.insert(sql);
}

void store_labels(Sql& sql, const OpenSet& set, std::span<const std::pair<Id, core::Entry>> entries) {
  TableWriter rows("journal", {"id", "request", "sealed"});
  AnswerIndexWriter index;
  for (const auto& [item, entry] : entries) {
    rows.add({journal_key(entry.run, entry.sequence), index.add(set, item, entry),
              rows.keep(seal_content(set, entry))});
  }
  rows.update(sql);
  index.insert(sql);
  sql.lock("engines");
  merge_recent_answers(sql, index.shared_answers());
}

void read_journal(Sql& sql, const Key& key, Id first, Id last,
                  const std::function<void(core::Entry)>& reader) {
  static const std::string select =
      fmt::format("SELECT {} FROM journal WHERE id >= $1 AND id < $2 ORDER BY id", entry_columns);
  sql.each(select, {journal_key(first), journal_key(last + 1)}, [&](Row& row) {
    core::Entry entry = read_plain_columns(row);
    if (const auto sealed = row.next<std::optional<std::string_view>>()) {
      unpack_content(unseal(key, *sealed, journal_key(entry.run, entry.sequence)), entry);
    }
    reader(std::move(entry));
  });
}

std::optional<std::string> find_first_model(Sql& sql, Id first, Id last) {
  return sql.scalar<std::string>(
      "SELECT model FROM journal WHERE id >= $1 AND id < $2 AND model <> '' ORDER BY id LIMIT 1",
      {journal_key(first), journal_key(last + 1)});
}

void read_answers(Sql& sql, const Key& key, std::span<const Id> keys,
                  const std::function<void(core::Entry)>& reader) {
  static const KeyListStatement select(
      fmt::format("SELECT {} FROM {{keys}} AS k CROSS JOIN journal WHERE id = k.column1", entry_columns));
  std::vector<KeyListStatement::Key> wanted;
  wanted.reserve(keys.size());
  for (const Id id : keys) wanted.emplace_back(id, 0);
  select.run(sql, wanted, {}, [&](Row& row) {
    core::Entry entry = read_plain_columns(row);
    const auto content = key.open(row.next<std::string_view>(), journal_key(entry.run, entry.sequence));
    if (content) unpack_content(*content, entry);
    if (entry.label) reader(std::move(entry));
  });
}

std::vector<CallTime> read_call_times(Sql& sql, Id first, Id last, std::int64_t limit) {
  return sql.all(R"(
      SELECT step, product, recorded_at - ran_for, recorded_at FROM journal
      WHERE id >= $1 AND id < $2 AND attempt > 0 AND http_status > 0 AND inherited_from = 0 ORDER BY id LIMIT $3)",
                 {journal_key(first), journal_key(last + 1), limit}, [](Row& row) {
                   CallTime call;
                   row.into(call.step, call.product, call.sent_at, call.answered_at);
                   return call;
                 });
}

std::optional<int> find_step_of_entry(Sql& sql, Id key) {
  return sql.scalar<int>("SELECT step FROM journal WHERE id = $1", {key});
}

}  // namespace otium::store
