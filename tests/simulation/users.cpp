#include "users.h"

#include "ailments.h"
#include "service/admin/accounts.h"
#include "service/admin/assets.h"
#include "service/admin/tools.h"
#include "service/admin/workflows.h"
#include "service/submit/continuation.h"
#include "service/submit/items.h"
#include "service/submit/rerun.h"
#include "service/views/run_sets.h"
#include "store/tables/orders.h"
#include "store/tables/runs.h"
#include "violation.h"
#include "workflows.h"

namespace otium::simulation {
namespace {

constexpr Money tenth_of_a_cent{1'000'000};

}  // namespace

Users::Users(Surroundings& world, std::function<void()> wake_engine)
    : world_(world),
      dice_(world.dice),
      context_{world.config,           world.database,     world.vault, [&world] { return world.now; },
               std::move(wake_engine), /*runs_in_reach=*/2} {
  const auto little = [&] { return tenth_of_a_cent * dice_.between(0, 20); };
  accounts_ = {open_account({}, {}), open_account(little(), {}), open_account({}, little())};
}

Id Users::open_account(std::optional<Money> balance, std::optional<Money> monthly_limit) {
  const Id account = must(service::create_account(context_, {"tenant", balance, monthly_limit})).account.id;
  const expr::KeyedAsset policy{{"billing", std::string(200, 'b')}, {"delivery", std::string(200, 'd')}};
  must(service::publish_assets(context_, account, "shop", {{"policy", policy}}));
  must(service::create_tool(context_, account, {.name = "crm", .url = "http://127.0.0.1/crm"}));
  for (const Workflow& workflow : workflows)
    must(service::publish_workflow(context_, account, workflow.document));
  for (const Workflow& workflow : single_calls)
    must(service::publish_workflow(context_, account, workflow.document));
  if (world_.has_shortcuts) must(service::publish_workflow(context_, account, triage.document));
  return account;
}

// Half of these have the rows of the one before, and so may take its decisions.
void Users::submit_triage() {
  if (triage_items_.empty() || dice_.one_in(2)) {
    triage_items_.resize(static_cast<std::size_t>(dice_.between(8, 30)));
    for (int made = 0; tables::Item& item : triage_items_) {
      item = {.custom_id = std::to_string(++made),
              .input = Json::object({{"text", dice_.one_in(80) ? sick_word() : "hello"},
                                     {"number", dice_.between(1, 5)},
                                     {"row", dice_.between(1, 40)}})};
    }
  }
  submit_items({.workflow = std::string(triage.name),
                .completion_window = dice_.one_in(4) ? "12s" : "24h",
                .reuse = dice_.one_in(2),
                .max_cost = cost_limit()},
               triage_items_);
}

void Users::submit() {
  if (world_.has_shortcuts && dice_.one_in(2)) return submit_triage();
  std::vector<tables::Item> items(
      static_cast<std::size_t>(dice_.one_in(6) ? dice_.between(17, 36) : dice_.between(1, 6)));
  const bool is_numbered = dice_.one_in(2);
  const bool shares_prefixes = items.size() > 6 || dice_.one_in(4);
  for (int made = 0; tables::Item& item : items) {
    const std::string text = shares_prefixes ? nested_text() : "hello";
    item = {.custom_id = std::to_string(++made),
            .input = Json::object(
                {{"text", dice_.one_in(40) ? sick_word() : text}, {"number", dice_.between(1, 5)}}),
            .problem = made > 1 && dice_.one_in(20) ? "the row is damaged" : "",
            .is_numbered = is_numbered};
  }
  const Workflow& workflow =
      workflows.at(static_cast<std::size_t>(dice_.between(0, std::ssize(workflows) - 1)));
  submit_items({.workflow = std::string(workflow.name),
                .completion_window = dice_.one_in(3) ? "12s" : "24h",
                .reuse = dice_.one_in(2),
                .max_cost = cost_limit()},
               items);
}

// One of three starts that are long enough to be cached, and one of two ways to go on.
std::string Users::nested_text() {
  const std::string start(128, dice_.pick<char>({'x', 'y', 'z'}));
  return start + std::string(128, dice_.pick<char>({'1', '2'}));
}

std::optional<Money> Users::cost_limit() {
  return dice_.one_in(3) ? std::optional(tenth_of_a_cent * dice_.between(0, dice_.one_in(2) ? 6 : 60))
                         : std::nullopt;
}

Id Users::submit_items(const service::ItemsRequest& request, const std::vector<tables::Item>& items) {
  const auto open = [&]() -> tables::ItemSource {
    return [&, next = items.begin()]() mutable {
      return next == items.end() ? std::nullopt : std::optional(*next++);
    };
  };
  return must(service::submit_items(context_, dice_.pick(accounts_), request, open)).run_set;
}

std::string_view Users::sick_word() {
  return ailments.at(static_cast<std::size_t>(dice_.between(0, std::ssize(ailments) - 1))).word;
}

Id Users::submit_texts(std::string_view workflow, const std::vector<std::string_view>& texts,
                       std::string_view window) {
  std::vector<tables::Item> items;
  items.reserve(texts.size());
  for (const std::string_view text : texts)
    items.push_back({.custom_id = std::to_string(items.size() + 1), .input = Json::object({{"text", text}})});
  return submit_items({std::string(workflow), std::string(window)}, items);
}

Id Users::submit_sick() {
  const std::string_view word = sick_word();
  const std::int64_t odds = dice_.pick<std::int64_t>({1, 2, 5});
  std::vector<std::string_view> texts(static_cast<std::size_t>(dice_.between(1, 12)));
  for (std::string_view& text : texts) text = dice_.one_in(odds) ? word : "hello";
  return submit_texts(dice_.pick<std::string_view>({"ask", "stranded", "look-up"}), texts);
}

Id Users::submit_healthy(std::string_view window) {
  return submit_texts(dice_.one_in(4) ? "look-up" : "ask",
                      std::vector<std::string_view>(static_cast<std::size_t>(dice_.between(1, 20)), "hello"),
                      window);
}

Id Users::submit_with_one_sick_row() { return submit_texts("ask", {"hello", sick_word(), "hello"}); }

std::optional<store::RunSet> Users::pick_set(std::string_view clause) {
  const auto sets =
      must(world_.database.read([&](store::Sql& sql) { return store::select_run_sets(sql, clause, {}); }));
  return sets.empty() ? std::nullopt : std::optional(dice_.pick(sets));
}

void Users::cancel_set() {
  if (const auto set = pick_set("ended_at IS NULL"))
    must(service::cancel_run_set(context_, set->account, set->id));
}

// These two leave an order, as the services do, and then do not wait for it.
void Users::cancel_run() {
  const auto set = pick_set("ended_at IS NULL");
  if (!set) return;
  const Id run = dice_.between(set->first_run, set->last_item());
  must(world_.database.write([&](store::Sql& sql) { store::order_cancel(sql, run); }));
  context_.wake_engine();
}

void Users::resume_step() {
  must(world_.database.write([&](store::Sql& sql) {
    const auto parks = sql.all("SELECT id, account_id FROM parks ORDER BY id", {},
                               [](store::Row& row) { return std::pair{row.next<Id>(), row.next<Id>()}; });
    if (parks.empty()) return;
    const auto [park, account] = dice_.pick(parks);
    const Id run = park >> store::step_bits;
    const auto step = static_cast<int>(park - store::park_key(run, 0));
    store::order_resume(sql, world_.vault.account_key(sql, account), run, step, "approved");
  }));
  context_.wake_engine();
}

void Users::continue_set() {
  const auto set = pick_set("ended_at IS NOT NULL");
  if (!set) return;
  const auto reply = service::continue_run_set(context_, set->account, set->id, {"24h", cost_limit()});
  if (!reply && reply.error().code != "nothing_to_continue") must(reply);
}

void Users::rerun_set() {
  const auto set = pick_set("ended_at IS NOT NULL");
  if (!set) return;
  service::RerunRequest request{
      .completion_window = "24h", .max_cost = cost_limit(), .is_new = dice_.one_in(2)};
  if (dice_.one_in(3)) request.from = {"sort"};
  const auto reply = service::rerun_run_set(context_, set->account, set->id, request);
  if (!reply && reply.error().code != "unknown_node") must(reply);
}

void Users::do_something() {
  switch (dice_.between(0, 11)) {
    case 0:
    case 1: return submit();
    case 2: return cancel_set();
    case 3: return cancel_run();
    case 4:
    case 5:
    case 6: return resume_step();
    case 7:
    case 8: return continue_set();
    case 9: return submit();
    case 10: return rerun_set();
    default: must(service::credit_account(context_, accounts_[1], tenth_of_a_cent * dice_.between(1, 10)));
  }
}

void Users::lift_limits() {
  constexpr Money plenty = {1'000'000'000'000};
  must(service::credit_account(context_, accounts_[1], plenty));
  must(service::update_account(context_, accounts_[2], {.monthly_limit = plenty},
                               [](const store::AccountRecord&) { return Result<>(); }));
}

bool Users::are_waiting() const {
  return must(world_.database.read([](store::Sql& sql) {
    return sql
        .scalar(R"(SELECT id FROM run_sets WHERE ended_at IS NULL UNION ALL SELECT id FROM orders
                         UNION ALL SELECT id FROM provider_batches UNION ALL SELECT id FROM provider_calls)")
        .has_value();
  }));
}

bool Users::has_ended(Id set) const {
  return must(world_.database.read(
      [&](store::Sql& sql) { return store::find_run_set(sql, set).value().ended_at.has_value(); }));
}

}  // namespace otium::simulation
