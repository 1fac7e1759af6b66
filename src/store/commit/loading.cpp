#include "store/commit/loading.h"

#include <map>

#include "base/footprint.h"
#include "store/set_input.h"

namespace otium::store {
namespace {

// Opens each set once, however many of its slices are loaded.
class SliceLoader {
 public:
  SliceLoader(Sql& sql, Vault& vault) : sql_(sql), vault_(vault) {}

  LoadedSlice load(const SliceRange& range) {
    Opened& opened = open(range.set);
    LoadedSlice slice = opened.empty_slice;
    slice.id = range.first;
    for (core::Run& run : read_members(*slice.set, range)) {
      if (run.is_set_run) prepare_set_run(sql_, *slice.set, run);
      for (int step = 0; step < slice.set->terms.step_count(); ++step)
        run.progress_of(step).decision = opened.decisions.decision_for(run.id, step);
      const std::size_t bytes = run.custom_id.size() + footprint_of(run.input);
      slice.runs.push_back({std::move(run), bytes});
    }
    return slice;
  }

  void add_decisions(const SliceRange& range, std::vector<RunDecision>& decisions) {
    Opened& opened = open(range.set);
    for (Id run = range.first; run <= range.last; ++run) {
      for (int step = 0; step < opened.empty_slice.set->terms.step_count(); ++step) {
        if (auto decision = opened.decisions.decision_for(run, step))
          decisions.push_back({run, step, *std::move(decision)});
      }
    }
  }

 private:
  struct Opened {
    LoadedSlice empty_slice;
    DecisionReader decisions;
  };

  std::vector<core::Run> read_members(const OpenSet& set, const SliceRange& slice) {
    std::vector<core::Run> runs;
    for (const SliceRange& stretch : read_stretches(sql_, slice)) {
      for (StoredRun& stored : read_live_runs(sql_, set, stretch.first, stretch.last))
        runs.push_back(std::move(stored.run));
    }
    return runs;
  }

  Opened& open(Id set) {
    if (const auto found = sets_.find(set); found != sets_.end()) return found->second;
    const auto opened =
        std::make_shared<const OpenSet>(open_set(sql_, vault_, find_run_set(sql_, set).value()));
    LoadedSlice empty{.set = opened, .counts = read_step_counts(sql_, set)};
    if (opened->row.max_cost) {
      for (const SubmittedCount& count : read_submitted_counts(sql_, set)) empty.at_providers += count.stake;
    }
    return sets_.emplace(set, Opened{std::move(empty), DecisionReader(sql_, *opened)}).first->second;
  }

  Sql& sql_;
  Vault& vault_;
  std::map<Id, Opened> sets_;
};

}  // namespace

std::pair<std::vector<LoadedSlice>, std::vector<DamagedSlice>> load_slices(
    Sql& sql, Vault& vault, const std::vector<SliceRange>& slices) {
  SliceLoader loader(sql, vault);
  std::vector<LoadedSlice> loaded;
  std::vector<DamagedSlice> damaged;
  for (const SliceRange& range : slices) {
    if (Result<LoadedSlice> slice = unless_damaged([&] { return loader.load(range); })) {
      loaded.push_back(*std::move(slice));
    } else {
      damaged.push_back({range, std::move(slice.error().message)});
    }
  }
  return {std::move(loaded), std::move(damaged)};
}

std::vector<RunDecision> load_decisions(Sql& sql, Vault& vault, const std::vector<SliceRange>& slices) {
  SliceLoader loader(sql, vault);
  std::vector<RunDecision> decisions;
  for (const SliceRange& range : slices)
    std::ignore = unless_damaged([&] {
      loader.add_decisions(range, decisions);
      return true;
    });
  return decisions;
}

}  // namespace otium::store
