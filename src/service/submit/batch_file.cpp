#include "service/submit/batch_file.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "service/submit/batch_line.h"
#include "service/submit/files.h"
#include "tables/line_splitter.h"
#include "tables/read_ahead.h"
#include "tables/seen_ids.h"

namespace otium::service {
namespace {

// No valid line is shorter, which bounds the runs that a file can hold.
constexpr std::int64_t shortest_line_bytes = 32;

// Counting is many times quicker than staging two million runs and removing them again.
Result<> check_line_count(const Context& context, const store::FileRecord& file) {
  if (file.bytes < max_runs_in_set * shortest_line_bytes) return {};
  tables::LineSplitter lines(read_file(context, file));
  for (std::int64_t count = 0; count <= max_runs_in_set; ++count) {
    if (!TRY(lines.next_filled())) return {};
  }
  return refuse({"too_many_lines", fmt::format("A batch file can have at most {} lines.", max_runs_in_set)});
}

// The items of a batch file. After its first error it gives no more, checks the remaining lines, and fails
// with all that it found.
class BatchFile {
 public:
  BatchFile(const Context& context, const BatchRequest& request, const store::FileRecord& file,
            const plan::Window& window)
      : context_(context),
        request_(request),
        file_(file),
        window_(window),
        lines_(read_file(context, file)) {}

  // Reads the first line, which says what the batch runs.
  Result<Draft> read_draft() && {
    TRY(next());
    if (!draft_) return refuse({"empty_file", "The file has no lines."});
    return *std::move(draft_);
  }

  Result<std::optional<tables::Item>> next() {
    while (!errors_.is_full() && !is_unreadable_) {
      const std::optional<tables::LineSplitter::Line> text = TRY(lines_.next_filled());
      if (!text) break;
      std::optional<BatchLine> line = parse(*text);
      if (!line) continue;
      if (first_number_ == 0) TRY(take_as_first(*line));
      check_agreement(*line);
      if (errors_.empty()) return std::move(line->item);
    }
    if (!errors_.empty()) return errors_.refusal();
    return std::nullopt;
  }

 private:
  void complain(std::string code, std::string message) {
    errors_.add({std::move(code), std::move(message), number_});
  }

  std::optional<BatchLine> parse(const tables::LineSplitter::Line& text) {
    const bool is_first = std::exchange(number_, text.number) == 0;
    if (text.too_long) {
      complain("line_too_long", fmt::format("A line can be at most {}, and holds one item.",
                                            format_bytes(tables::max_line_bytes)));
      return std::nullopt;
    }
    auto line = parse_batch_line(text.text);
    if (!line) {
      is_unreadable_ = line.error().concerns_file && is_first;
      complain(std::move(line.error().code), std::move(line.error().message));
      return std::nullopt;
    }
    line->item.line = number_;
    if (const auto earlier = ids_.add(line->item.custom_id, number_)) {
      complain("duplicate_custom_id", fmt::format("Lines {} and {} both have the `custom_id` `{}`.", *earlier,
                                                  number_, excerpt(line->item.custom_id)));
    }
    return *std::move(line);
  }

  Result<> take_as_first(const BatchLine& line) {
    first_number_ = number_;
    workflow_ = line.workflow;
    Result<Draft> draft = make_draft();
    if (draft) {
      draft_ = *std::move(draft);
    } else if (draft.error().fault == Fault::invalid) {
      errors_.add(draft.error(), number_);
    } else {
      return Failure(draft.error());
    }
    return {};
  }

  Result<Draft> make_draft() {
    if (workflow_) {
      const ResolvedWorkflow resolved = TRY(resolve_workflow(context_, file_.account, *workflow_));
      spellings_.insert(fmt::format("{}@{}", resolved.name, resolved.version));
      const Result<ResolvedWorkflow> newest = resolve_workflow(context_, file_.account, resolved.name);
      if (newest && newest->id == resolved.id) spellings_.insert(resolved.name);
      return draft_workflow(context_, file_.account, resolved, window_);
    }
    const std::optional<plan::Endpoint> endpoint = plan::find_endpoint(request_.endpoint);
    if (!endpoint) {
      return fail(Fault::invalid, "invalid_endpoint",
                  fmt::format("`endpoint` must be one of: {}.", fmt::join(plan::endpoint_paths, ", ")));
    }
    return draft_requests(context_, file_.account, *endpoint, window_);
  }

  void check_agreement(const BatchLine& line) {
    if (line.workflow.has_value() != workflow_.has_value()) {
      const auto kind = [](bool is_workflow) {
        return is_workflow ? "a workflow line" : "an ordinary request";
      };
      complain("mixed_lines",
               fmt::format("This is {}, and line {} is {}. Submit the two kinds in separate files.",
                           kind(!workflow_), first_number_, kind(workflow_.has_value())));
    } else if (!line.workflow) {
      check_request(line);
    } else if (line.workflow != workflow_ && !spellings_.contains(*line.workflow)) {
      complain("mixed_workflows",
               fmt::format("This line names `{}`, and line {} names `{}`. A batch runs one workflow.",
                           excerpt(*line.workflow), first_number_, excerpt(*workflow_)));
    }
  }

  void check_request(const BatchLine& line) {
    if (!line.url.empty() && line.url != request_.endpoint) {
      complain("url_mismatch", fmt::format("This line's `url` is `{}`, and the batch's `endpoint` is `{}`.",
                                           excerpt(line.url), request_.endpoint));
    }
    if (auto problem = check_product(context_.config.catalog, line.item.input["model"].text())) {
      complain("unknown_product", *std::move(problem));
    }
  }

  const Context& context_;
  const BatchRequest& request_;
  const store::FileRecord& file_;
  const plan::Window& window_;
  tables::LineSplitter lines_;

  std::optional<Draft> draft_;

  std::optional<std::string> workflow_;  // as the first readable line names it
  std::set<std::string> spellings_;      // the other names of that same version
  tables::SeenIds ids_;
  LineErrors errors_;
  std::int64_t number_ = 0;        // of the line at hand
  std::int64_t first_number_ = 0;  // of the first readable line
  bool is_unreadable_ = false;     // its first line shows that it is not JSON Lines
};

}  // namespace

Result<std::unique_ptr<SetBuilder>> read_batch_file(const Context& context, Id account,
                                                    const BatchRequest& request,
                                                    const std::optional<std::string>& request_key) {
  const plan::Window window = TRY(find_window(context, request.completion_window));
  const store::FileRecord file = TRY(find_input_file(context, account, request));
  TRY(check_line_count(context, file));

  Draft draft = TRY(BatchFile(context, request, file, window).read_draft());
  TRY(apply_request(draft, request, request_key));

  auto builder = std::make_unique<SetBuilder>(context, std::move(draft));
  TRY(builder->begin(request_key ? SetBuilder::Purpose::stage : SetBuilder::Purpose::estimate,
                     file.bytes / shortest_line_bytes + 1));
  TRY(builder->add_items([&]() -> Result<tables::ItemSource> {
    return tables::read_ahead(
        [reading = std::make_shared<BatchFile>(context, request, file, window)] { return reading->next(); });
  }));
  TRY(builder->require_a_valid_input());
  return builder;
}

}  // namespace otium::service
