#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/run.h"
#include "store/open_set.h"
#include "store/sql/table_writer.h"

namespace otium::store {

struct StoredRun {
  core::Run run;  // with its journal folded in
  core::Journal journal;
  Id slice = 0;
  std::optional<Id> source;  // the run that it continues or reruns
  std::size_t input_bytes = 0;
  std::string cells;  // as in NewRun
};

// The runs `first` to `last` of one set, in order. A set run comes without its input: see set_input.h.
std::vector<StoredRun> read_runs(Sql& sql, const OpenSet& set, Id first, Id last);
std::vector<StoredRun> read_live_runs(Sql& sql, const OpenSet& set, Id first, Id last);     // those not ended
std::vector<StoredRun> read_started_runs(Sql& sql, const OpenSet& set, Id first, Id last);  // or ended
std::optional<StoredRun> find_run(Sql& sql, const OpenSet& set, Id run);

// A value for `inputs.sealed`. Retention leaves one that has only the custom_id.
std::string seal_input(const Key& key, Id run, std::string_view custom_id, std::string_view input = {},
                       std::string_view problem = {}, std::string_view cells = {});

// A value for `results.sealed` is the output line, sealed at this place.
constexpr Id result_place(Id run) { return -run; }

// New rows of `runs` and `inputs`.
class RunWriter {
 public:
  struct Origin {
    Id slice = 0;
    std::string_view custom_id;
    std::string_view input;  // JSON
    std::string_view problem;
    std::optional<Id> source;
    std::optional<Id> item;  // absent for an item that no earlier run has had
    std::string_view cells;
  };

  RunWriter();
  void add(const OpenSet& set, Id run, const Origin& origin, const core::RunState& state);
  void insert(Sql& sql) const;

 private:
  TableWriter runs_;
  TableWriter inputs_;
};

// New rows of `results`.
class ResultWriter {
 public:
  ResultWriter() : rows_("results", {"id", "is_error", "sealed"}) {}

  void add(const Key& key, Id run, std::string_view line, bool is_error) {
    rows_.add({run, is_error, rows_.keep(key.seal(line, result_place(run)))});
  }
  void insert(Sql& sql) const { rows_.insert(sql); }

 private:
  TableWriter rows_;
};

// The value of `slices.wake_at` for work that is due.
inline constexpr Instant at_once{};

// The key of a row of `parks`.
inline constexpr int step_bits = 8;
constexpr Id park_key(Id run, int step) { return run << step_bits | step; }

}  // namespace otium::store
