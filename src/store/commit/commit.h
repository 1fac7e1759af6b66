#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/lists/output_feed.h"
#include "store/provider/calls.h"
#include "store/shortcuts/decisions.h"
#include "store/sql/database.h"
#include "store/tables/answers.h"
#include "store/tables/counts.h"
#include "store/tables/endpoints.h"
#include "store/tables/pools.h"
#include "store/tables/runs.h"

// All that an engine asks of the store: it hands in a Commit, and gets a Receipt.
namespace otium::store {

using SharedSet = std::shared_ptr<const OpenSet>;

// What happened to one run since it was last stored.
struct RunChange {
  Id run = 0;
  Id item = 0;
  core::RunState before;
  core::RunState after;
  core::Journal entries;
  std::string line;  // of output, once it has ended
};

// A slice that its owner gives back.
struct Release {
  Id slice = 0;
  std::optional<Instant> wake_at;  // absent when all its runs have ended
};

struct SetChanges {
  SharedSet set;
  std::vector<RunChange> runs;
  std::vector<Release> releases;
  bool hit_cost_limit = false;  // its engine has cancelled it for that
};

// What the cost limiter knows of a run set beyond its journal.
struct SetBudget {
  Id set = 0;
  Money unconfirmed_cost;  // The worst case of the calls that may be billed and that have no journal entry.
  std::int32_t added_output_limit = 0;  // The largest that was added to a request.

  friend bool operator==(const SetBudget&, const SetBudget&) = default;
};

// Asks for slices of a set that are due, with about this many runs in them.
struct Claim {
  Id set = 0;
  std::int64_t runs = 0;
};

// One engine's part of a pool's max_in_flight.
struct ShareRequest {
  std::string pool;
  std::int64_t ceiling = 0;  // for all engines together
  std::int64_t wanted = 0;
  std::int64_t in_use = 0;  // the most that it may have in flight until it hears back
};

// What an engine tells the others when it looks around.
struct Report {
  BacklogBySet backlog;  // of the run sets for which it has changed
  std::vector<ShareRequest> shares;
  std::vector<Id> tool_accounts;  // whose endpoints it needs
};

// Asks for the stored answers to some of a set's requests. They are read after the commit's own are written.
struct Lookup {
  SharedSet set;
  std::vector<AnswerQuery> queries;
  std::vector<std::int64_t> requests;  // as in requests_in_flight.h
};

// Asks for the next page of the list that a set step goes over.
struct PageRequest {
  SharedSet set;
  int step = 0;  // the set step
  Id from_run = 0;
};

struct Commit {
  Id engine = 0;            // 0 in an engine's first commit, which enrols it
  std::int64_t serial = 0;  // counts from 1, so that a commit cannot be applied twice
  Id predecessor = 0;       // an engine of this process that is known to be gone
  bool resigns = false;
  Instant now;
  Duration lease{};  // If the engine does not commit again for this long, it loses its slices to the others.
  Duration retention{};
  bool stops_on_model_change = false;  // As in config::Config.
  std::vector<SetChanges> changes;
  std::vector<SetBudget> budgets;
  std::vector<Id> orders_done;
  std::vector<Submissions> submissions;  // their journal entries are among the changes
  std::vector<Follower> followers;       // likewise
  std::vector<ProviderCall> calls_collected;
  std::vector<Claim> claims;
  std::vector<Lookup> lookups;
  std::vector<PageRequest> page_requests;
  std::vector<std::int64_t> requests_to_release;  // these two as in requests_in_flight.h
  std::vector<std::int64_t> requests_to_take;
  std::optional<Report> report;  // with one, the receipt has an overview
};

// A reservation given to a held run in one of the engine's slices.
struct Grant {
  Id run = 0;
  Money amount;
};

struct LoadedRun {
  core::Run run;
  std::size_t bytes = 0;  // that its input takes in memory
};

struct LoadedSlice {
  SharedSet set;
  Id id = 0;
  std::vector<LoadedRun> runs;    // those that have not ended
  std::vector<StepCount> counts;  // of the whole set
  Money at_providers;             // the stakes of its submitted calls, if it has a cost limit
};

struct Order {
  Id id = 0;
  Id run = 0;
  std::optional<int> step;  // absent: cancel the run
  Json output;
};

// A live run set, and when its unowned slices next need an engine.
struct LiveSet {
  Id set = 0;
  Id account = 0;
  Instant expires_at;
  bool cancelled = false;
  bool hit_cost_limit = false;  // that is why
  Instant wake_at = never;
};

struct Overview {
  std::vector<LiveSet> live_sets;  // earliest deadline first
  std::vector<Gate> gates;
  std::int64_t engines = 1;
  std::map<std::string, std::int64_t> shares;   // by pool
  std::map<Id, std::vector<ToolRecord>> tools;  // by account
};

// What a Lookup found.
struct Findings {
  std::vector<core::StoredAnswers> answers;            // for each query
  std::vector<ToolRecord> tools;                       // the account's, if the plan calls any
  std::map<std::int64_t, SubmittedRequest> submitted;  // those of its `requests` that are in a provider batch
};

struct Receipt {
  Id engine = 0;
  std::vector<Grant> grants;
  std::map<Id, std::optional<Money>> available;  // by account, as Funds::available
  std::vector<LoadedSlice> slices;
  std::vector<Findings> findings;  // for each lookup
  std::vector<std::pair<PageRequest, core::OutputPage>> pages;
  std::set<std::int64_t> requests_elsewhere;  // of those to take, the ones that another engine is asking
  std::vector<Id> exhausted;                  // claimed sets that have no more slices due
  std::vector<Order> orders;                  // their runs are in the engine's slices, unless they have ended
  std::vector<DueCall> due_calls;             // likewise
  std::vector<RunDecision> decisions;         // for slices that the engine had already; some may be old news
  std::optional<Overview> overview;
  bool made_work_due = false;  // which an overview would show
  bool has_more_to_fund = false;
  std::vector<ModelChange> model_changes;  // That superseded a model.
  bool has_model_conflict = false;         // Only with `stops_on_model_change`.
};

// The code of the error that means that an engine must start over: its slices may have a new owner.
inline constexpr std::string_view engine_fenced = "engine_fenced";

// Stores all of `commit` in one transaction, or nothing. After any other error it may be tried again.
Result<Receipt> apply(Database& database, Vault& vault, const Commit& commit);

}  // namespace otium::store
