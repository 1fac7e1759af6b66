#include "service/views/attempts.h"

#include <map>
#include <utility>
#include <vector>

#include "core/attempt.h"
#include "core/lists/task_list.h"
#include "service/ownership.h"
#include "service/views/footprint.h"
#include "service/views/run_reader.h"

namespace otium::service {
namespace {

Json prompt_of(const core::Terms& terms, const core::Run& run, core::TaskId task,
               const core::Entry* previous) {
  if (run.input.is_null()) return {};
  if (!terms.is_ordinary() && !plan::inspect(terms.step(task.step), run.scope(terms, task))) return {};
  return core::render_request(terms, run, task, previous);
}

struct ListedAttempt {
  std::shared_ptr<const core::Entry> entry;
  const core::Entry* previous = nullptr;  // the rejected attempt of the same task, which its prompt may quote
};

AttemptView view_attempt(const RunStep& opened, const ListedAttempt& listed) {
  const core::Terms& terms = opened.set.terms;
  const core::Entry& entry = *listed.entry;
  return {.entry = listed.entry,
          .is_fallback = terms.step(opened.step).policy.is_fallback(entry.attempt->number),
          .is_unpriced = terms.prices.find_unpriced(entry.attempt->product) != nullptr,
          .output = terms.is_ordinary() ? response_of(entry) : entry.output,
          .response = response_of(entry),
          .prompt = prompt_of(terms, opened.stored.run, entry.task, listed.previous)};
}

}  // namespace

Result<StepAttempts> list_attempts(const Context& context, Id account, Id run, std::string_view step_key,
                                   const AttemptPage& page) {
  return context.database.read([&](store::Sql& sql) -> Result<StepAttempts> {
    const auto opened = std::make_shared<RunStep>(TRY(open_run_step(context, sql, account, run, step_key)));
    auto& [set, stored, step] = *opened;
    StepAttempts found{.key = set.terms.step(step).key,
                       .status = shown_status(set.terms, read_progress(context, sql, set), stored.run, step),
                       .is_unpriced = set.terms.prices.find_unpriced(set.terms.step(step)) != nullptr,
                       .footprint = footprint_of(stored) + store::read_pins(sql, set.row).asset_bytes};
    std::vector<ListedAttempt> listed;
    std::map<int, const core::Entry*> latest;  // by element
    for (const auto& entry : stored.journal) {
      if (entry->task.step != step || !entry->attempt) continue;
      if (entry->inherited_from == 0) found.cost += entry->attempt->cost;
      const core::Entry* previous = latest[entry->task.element];
      if (!entry->is_extra_charge()) latest[entry->task.element] = entry.get();
      if (page.after && entry->sequence <= *page.after) continue;
      found.has_more = std::ssize(listed) == page.limit;
      if (!found.has_more) listed.push_back({entry, previous});
    }
    if (!listed.empty() && !stored.run.input.is_null()) core::restore_elements(set.terms, stored.run, step);
    found.next = [opened, listed = std::move(listed),
                  given = std::size_t{0}]() mutable -> std::optional<AttemptView> {
      if (given == listed.size()) return std::nullopt;
      return view_attempt(*opened, listed[given++]);
    };
    return found;
  });
}

}  // namespace otium::service
