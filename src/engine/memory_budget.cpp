#include "engine/memory_budget.h"

#include "base/footprint.h"

namespace otium::engine {
namespace {

// With its entry and the copies that are made when its list ends, but without the answer's text.
constexpr std::size_t bytes_of_task = 1536;

// A moving average, which follows a change within some ten values.
void learn(std::size_t& usual, std::size_t seen) { usual = (3 * usual + seen) / 4; }

std::size_t bytes_of_lists(const Resident& resident) {
  const core::Terms& terms = resident.set->terms();
  const core::Run& run = resident.run;
  std::size_t bytes = 0;
  for (int step = 0; step < terms.step_count(); ++step) {
    if (!terms.step(step).has_elements() || !run.has_step(terms.step(step))) continue;
    const StepHistory& history = resident.set->steps[static_cast<std::size_t>(step)];
    const bool has_begun = run.result(step).status != StepStatus::pending;
    const std::size_t tasks = has_begun ? run.progress_of(step).elements.size() : history.usual_tasks;
    bytes += tasks * (bytes_of_task + history.usual_answer_bytes);
  }
  return bytes;
}

}  // namespace

bool MemoryBudget::has_room_in(const ResidentSet& set, std::size_t sets) const {
  return total_ < budget_ || set.weight <= budget_ / sets;
}

void MemoryBudget::weigh(Resident& resident) {
  const bool is_working = !resident.gone && resident.run.active_tasks > 0;
  const std::size_t weight = is_working ? resident.answer_bytes + bytes_of_lists(resident) : 0;
  const std::size_t before = std::exchange(resident.weight, weight);
  total_ = total_ - before + weight;
  resident.set->weight = resident.set->weight - before + weight;
}

void note_growth(Resident& resident, const core::Journal& entries) {
  const core::Run& run = resident.run;
  const core::Terms& terms = resident.set->terms();
  for (const auto& entry : entries) {
    const int step = entry->task.step;
    StepHistory& history = resident.set->steps[static_cast<std::size_t>(step)];
    if (entry->task.is_element()) {
      learn(history.usual_answer_bytes, entry->response.size() + footprint_of(entry->output));
    } else if (has_ended(entry->status)) {
      const Json& output = run.result(step).output;
      resident.answer_bytes += footprint_of(output);
      if (terms.step(step).gives_list()) learn(history.usual_tasks, output.elements().size());
    }
  }
}

}  // namespace otium::engine
