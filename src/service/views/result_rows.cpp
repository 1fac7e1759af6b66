#include "service/views/result_rows.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "service/stored_table.h"
#include "service/views/job_reader.h"
#include "store/tables/journal.h"
#include "tables/writing/results.h"

namespace otium::service {
namespace {

constexpr std::int64_t items_in_stretch = 20'000;
constexpr std::size_t bytes_in_stretch = 32 << 20;
constexpr std::size_t items_laid_out_together = 256;
constexpr std::size_t bytes_laid_out_together = 1 << 20;
constexpr std::size_t most_cells_given = 20'000;
constexpr std::size_t longest_cell_given = 400;  // bytes, as is the next
constexpr std::size_t longest_label = 80;
constexpr std::size_t most_labels = 200;

using RowColumn = RowStretch::Column;

RowColumn::Kind kind_of_column(const std::vector<tables::ResultTable::Column>& columns, std::size_t at) {
  using enum RowColumn::Kind;
  if (at == 0) return id;
  if (at + 2 >= columns.size()) return at + 1 == columns.size() ? error : status;
  return columns[at].own ? input : answer;
}

void count_label(RowColumn& column, const std::string& text) {
  if (!column.has_labels || text.empty()) return;
  column.has_labels = text.size() <= longest_label;
  if (column.has_labels) ++column.counts[text];
  if (column.counts.size() > most_labels) column.has_labels = false;
  if (!column.has_labels) column.counts.clear();
}

RE2::Options literal_in_any_case() {
  RE2::Options options(RE2::Quiet);
  options.set_literal(true);
  options.set_case_sensitive(false);
  return options;
}

// Whether a cell can contain `search` only if the JSON of the item's line or cells does. That fails where
// JSON escapes one of its characters, and for cells that are not copied from there.
bool is_found_in_stored_text(const std::string& search, const OpenJob& job) {
  const plan::Plan& plan = *job.origin.terms.plan;
  return !search.empty() && Json(search).dump() == '"' + search + '"' && !job.table.is_null() &&
         !plan.result && !plan.has_shortcuts();
}

class RowScanner {
 public:
  RowScanner(const Context& context, const OpenJob& job, const RowQuery& query)
      : context_(context),
        job_(job),
        query_(query),
        plan_(job.origin.terms.is_ordinary() ? nullptr : job.origin.terms.plan.get()),
        table_columns_(file_info_of(job.table).columns),
        search_(query.search, literal_in_any_case()),
        reader_(context, job, job.origin.row.first_run + query.from),
        searches_stored_text_(is_found_in_stored_text(query.search, job)),
        read_to_(query.from),
        end_(std::min(query.from + items_in_stretch, job.origin.row.total)) {}

  Result<RowStretch> scan() && {
    while (!has_enough_rows() && may_read_on()) TRY(take_group(TRY(read_group())));
    const std::int64_t next = has_enough_rows() ? found_.rows.back().item + 1 : read_to_;
    if (next < job_.origin.row.total) found_.next = next;
    std::ranges::stable_sort(found_.columns, {}, &RowColumn::kind);
    std::erase_if(found_.columns, [&](const RowColumn& column) {
      return column.kind == RowColumn::Kind::answer && !filled_.contains(column.name);
    });
    return std::move(found_);
  }

 private:
  // Any result may add a column, so results are laid out a few at a time, and cells go by their columns'
  // names.
  struct Member {
    std::int64_t position = 0;
    Id run = 0;
    tables::ItemResult result;
  };
  using Group = std::vector<Member>;

  bool has_enough_rows() const { return query_.limit > 0 && !has_room(); }
  bool has_room() const { return std::ssize(found_.rows) < query_.limit && cells_given_ < most_cells_given; }

  bool may_read_on() const { return read_to_ < end_ && bytes_ < bytes_in_stretch; }

  Result<Group> read_group() {
    const bool has_table = !job_.table.is_null();
    const std::size_t most_bytes = bytes_ + bytes_laid_out_together;
    Group group;
    while (may_read_on() && bytes_ < most_bytes && group.size() < items_laid_out_together) {
      const std::optional<JobItem> item = TRY(reader_.next());
      read_to_ = item ? item->run - job_.origin.row.first_run + 1 : end_;
      if (!item) break;
      bytes_ += item->line.size() + item->input.size() + item->cells.size();
      if (cannot_match(*item)) continue;
      tables::ItemResult result{parse_json(item->line, store::max_stored_depth).value_or(Json()),
                                item->parse(/*with_input=*/!has_table || (plan_ && plan_->result))};
      const Id run = run_of(result.line).value_or(item->run);
      if (result.line["nodes"].is_null()) result.line = tables::as_workflow_line(result.line);
      if (!has_table) result.item.cells = input_columns_.cells_of(result.item.input);
      group.push_back({read_to_ - 1, run, std::move(result)});
    }
    return group;
  }

  // Parsing and laying out take most of a scan's time, and this spares a search nearly all of it. A line with
  // a reason is never ruled out, since its `error` is put together from several parts.
  bool cannot_match(const JobItem& item) const {
    return searches_stored_text_ && !item.line.contains(R"("reason":)") &&
           !RE2::PartialMatch(item.line, search_) && !RE2::PartialMatch(item.cells, search_);
  }

  std::optional<Id> run_of(const Json& line) const {
    if (query_.limit == 0) return std::nullopt;
    const Json& id = plan_ ? line["run_id"] : line["response"]["request_id"];
    return context_.vault.ids().decode(IdKind::run, id.text());
  }

  Result<> take_group(const Group& group) {
    tables::ResultTable table(plan_, job_.table.is_null() ? input_columns_.names() : table_columns_);
    for (const Member& member : group) table.add_columns_of(member.result);
    table.fix_columns();
    adopt_columns(table.columns());
    std::vector<bool> is_filled(names_.size());
    std::vector<std::string> texts(names_.size());
    for (const Member& member : group) {
      if (has_enough_rows()) break;
      TRY(table.visit_rows(member.result, [&](const std::vector<tables::Cell>& cells) {
        for (std::size_t at = 0; at < texts.size(); ++at) {
          texts[at] = cells[at].text();
          if (!texts[at].empty()) is_filled[at] = true;
        }
        if (matches(texts)) take_row(member, texts);
        return Result<>();
      }));
    }
    for (std::size_t at = 0; at < names_.size(); ++at) {
      if (is_filled[at]) filled_.insert(names_[at]);
    }
    return {};
  }

  void adopt_columns(const std::vector<tables::ResultTable::Column>& columns) {
    names_ = tables::distinct_names(columns);
    places_.clear();
    for (std::size_t at = 0; at < names_.size(); ++at) {
      const auto [known, is_new] = known_columns_.try_emplace(names_[at], found_.columns.size());
      if (is_new) found_.columns.push_back({names_[at], kind_of_column(columns, at)});
      places_.push_back(known->second);
    }
  }

  bool matches(const std::vector<std::string>& texts) const {
    for (const auto& [column, wanted] : query_.where) {
      const auto at = static_cast<std::size_t>(std::ranges::find(names_, column) - names_.begin());
      if (at < texts.size() ? texts[at] != wanted : !wanted.empty()) return false;
    }
    return query_.search.empty() || std::ranges::any_of(texts, [&](const std::string& text) {
             return RE2::PartialMatch(text, search_);
           });
  }

  // An item's rows are never split between stretches, so they are given even past the limit.
  void take_row(const Member& member, const std::vector<std::string>& texts) {
    ++found_.matched;
    for (std::size_t at = 0; at < texts.size(); ++at) count_label(found_.columns[places_[at]], texts[at]);
    if (query_.limit == 0) return;
    RowStretch::Row& row = found_.rows.emplace_back(RowStretch::Row{member.position, member.run});
    for (std::size_t at = 0; at < texts.size(); ++at) {
      if (!texts[at].empty()) row.cells.emplace_back(names_[at], excerpt(texts[at], longest_cell_given));
    }
    cells_given_ += row.cells.size();
  }

  const Context& context_;
  const OpenJob& job_;
  const RowQuery& query_;
  const plan::Plan* plan_;  // null for an ordinary batch
  std::vector<std::string> table_columns_;
  InputColumns input_columns_;
  RE2 search_;
  JobReader reader_;
  bool searches_stored_text_;
  std::int64_t read_to_;  // the position of the first item that has not been read
  std::int64_t end_;
  std::size_t bytes_ = 0;
  std::size_t cells_given_ = 0;
  RowStretch found_;
  std::map<std::string, std::size_t> known_columns_;  // their places in `found_`
  std::set<std::string> filled_;                      // the columns that have a cell in any row
  std::vector<std::string> names_;                    // of the present group's columns
  std::vector<std::size_t> places_;                   // of the same, in `found_`
};

}  // namespace

Result<RowStretch> read_rows(const Context& context, Id account, Id run_set, const RowQuery& query) {
  std::string set_line;
  const OpenJob job = TRY(context.database.read([&](store::Sql& sql) -> Result<OpenJob> {
    OpenJob opened = TRY(open_job(context, sql, account, run_set, /*whole=*/true));
    if (query.from == 0) set_line = store::read_latest_set_result(sql, opened.origin.key, opened.lineage);
    return opened;
  }));
  RowStretch stretch = TRY(RowScanner(context, job, query).scan());
  const auto is_open = [](const store::RunSet& set) { return !set.ended_at; };
  stretch.items = job.origin.row.total;
  stretch.is_running = is_open(job.origin.row) || std::ranges::any_of(job.lineage.continuations, is_open);
  const Json set_result = parse_json(set_line, store::max_stored_depth).value_or(Json());
  stretch.set_run = context.vault.ids().decode(IdKind::run, set_result["run_id"].text());
  return stretch;
}

}  // namespace otium::service
