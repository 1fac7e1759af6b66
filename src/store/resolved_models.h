#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/journal.h"
#include "store/sql/sql.h"

// The models that an account's requested names have resolved to, according to the responses. For each
// answerer, the model with the latest `resolved_at` is current. Answers of a superseded model are not reused.
// An answer whose response named no model, or that an earlier release stored, has no resolved model.
namespace otium::store {

struct ResolvedModel {
  core::AnswererId answerer = 0;
  std::string name;

  friend auto operator<=>(const ResolvedModel&, const ResolvedModel&) = default;
};

struct ModelChange {
  std::string previous_model;
  std::string current_model;

  friend auto operator<=>(const ModelChange&, const ModelChange&) = default;
};

std::optional<ResolvedModel> find_resolved_model(const core::Entry& entry);

// Updates an account's current models from the new answers of one commit.
class ResolvedModelWriter {
 public:
  void add_entry(const core::Entry& entry);
  // Returns the changes that it recorded. Requires the account's lock.
  std::vector<ModelChange> write(Sql& sql, Id account) const;

 private:
  struct Sighting {
    Instant first_received_at = never;
    Instant last_sent_at;
  };

  std::map<ResolvedModel, Sighting> sightings_;
};

// Supersedes every model of the account that is not current.
void supersede_previous_models(Sql& sql, Id account);
// Allows the answers of the run set's models to be mixed from now on.
void accept_models(Sql& sql, Id account, Id run_set);

// With `includes_previous`, also returns every other model that is not current.
std::set<ResolvedModel> read_superseded_models(Sql& sql, Id account, bool includes_previous);

void add_run_set_model(Sql& sql, Id run_set, const ResolvedModel& model);
bool has_superseded_model(Sql& sql, Id run_set);

// For each answerer that has several models in the run set, not all accepted, returns the last two.
std::vector<ModelChange> find_model_conflicts(Sql& sql, Id run_set);
// Whether any run set has one that has neither ended nor been cancelled.
bool has_live_model_conflict(Sql& sql);

}  // namespace otium::store
