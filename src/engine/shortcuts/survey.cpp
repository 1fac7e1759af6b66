#include "engine/shortcuts/survey.h"

#include "engine/shortcuts/row_features.h"
#include "engine/shortcuts/shortcut_digest.h"

namespace otium::engine {
namespace {

using learning::Stage;

// A row has an attempt without having been asked when it took a stored answer at its submission.
Stage stage_of(Stage before, bool is_deferred, bool has_attempt, bool is_over) {
  if (before != Stage::absent && before != Stage::waiting) return before;
  if (has_attempt) return Stage::asked;
  if (is_over) return Stage::skipped;
  return is_deferred ? Stage::waiting : Stage::absent;
}

}  // namespace

void survey(const RowSource& source, int step, std::span<const learning::Position> rows, Labels& labels,
            learning::Study& study) {
  source.read(rows,
              [&](learning::Position position, const core::Terms& terms, const store::StoredRun& stored) {
                const core::Run& run = stored.run;
                const StepResult& result = run.result(step);
                const core::Entry* attempt = find_last_attempt(stored.journal, step);
                const bool is_deferred = run.progress_of(step).is_deferred;
                // Without its assets, which a purge may have taken, a request cannot be rendered.
                const bool has_request =
                    (attempt && attempt->label) ||
                    ((attempt || is_deferred) && plan::inspect(terms.step(step), run.scope(terms, {step})));
                learning::Row& row = study.rows[position];
                if (row.request == 0 && has_request)
                  row.request = hash_row_request(terms, run, step, attempt);
                row.stage = stage_of(row.stage, is_deferred, attempt != nullptr, has_ended(result.status));
                if (row.stage == Stage::learned || row.stage == Stage::unaudited) return;
                row.has_ended = has_ended(result.status) && (attempt || row.stage != Stage::earlier);
                if (attempt && result.status == StepStatus::succeeded)
                  row.label = labels.add(attempt->answer_text());
              });
}

}  // namespace otium::engine
