#include "store/commit/funding.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "store/named_numbers.h"
#include "store/tables/counts.h"
#include "store/tables/funds.h"

namespace otium::store {
namespace {

// A page with no run that fits ends the search, so a long queue costs nothing while it waits.
constexpr std::int64_t held_runs_per_page = 64;
constexpr std::int64_t grants_per_commit = 4096;

// Conditions on `runs r`, each of which a partial index serves.
constexpr std::string_view topping_up = "r.status = {held} AND r.started = 1";
constexpr std::string_view held = "{is_held}";

struct HeldSet {
  Id id = 0;
  Id set_run = 0;
  bool was_topping_up = false;
  Money least_need;  // in its first page of held runs
};

struct HeldRun {
  Id id = 0;
  Money reserved;
  Money needs;
  Id slice = 0;
  std::optional<Id> owner;
};

class Funder {
 public:
  Funder(Sql& sql, std::optional<Money> available, Receipt& receipt)
      : sql_(sql), available_(available), receipt_(receipt) {}

  // Funds those of the set's runs that meet the condition, in order, skipping any that the money does not
  // cover.
  void fund(const HeldSet& set, std::string_view condition) {
    const std::string select = fmt::format(R"(
        SELECT r.id, r.reserved, r.needs, l.id, l.owner FROM runs r JOIN slices l ON l.id = r.slice_id
        WHERE r.run_set_id = $1 AND {} AND r.id > $2 AND (l.owner IS NULL OR l.owner = $3)
        ORDER BY r.id LIMIT $4)",
                                           with_numbers(condition));
    for (Id after = 0; grants_ < grants_per_commit;) {
      const std::vector<HeldRun> page =
          sql_.all(select, {set.id, after, receipt_.engine, held_runs_per_page}, [](Row& row) {
            HeldRun run;
            row.into(run.id, run.reserved, run.needs, run.slice, run.owner);
            return run;
          });
      if (!fund_page(set, page)) return;
      after = page.back().id;
    }
    receipt_.has_more_to_fund = true;
  }

  bool can_cover(Money needs) const { return !available_ || granted_ + needs <= *available_; }
  Money granted() const { return granted_; }

 private:
  bool fund_page(const HeldSet& set, const std::vector<HeldRun>& page) {
    const std::int64_t grants_before = grants_;
    TableWriter rows("runs", {"id", "status", "started", "reserved", "needs"});
    CountChanges counts;
    std::set<Id> slices_to_wake;
    for (const HeldRun& run : page) {
      if (!can_cover(run.needs)) continue;
      granted_ += run.needs;
      ++grants_;
      rows.add({run.id, core::RunStatus::running, true, run.reserved + run.needs, Money{}});
      if (run.id != set.set_run) {
        counts.add_runs(while_held, -1);
        counts.add_runs(while_running, 1);
      }
      if (run.owner) {
        receipt_.grants.push_back({run.id, run.needs});
      } else {
        slices_to_wake.insert(run.slice);
      }
    }
    rows.update(sql_);
    counts.write(sql_, set.id);
    for (const Id slice : slices_to_wake) {
      sql_.execute("UPDATE slices SET wake_at = $2 WHERE id = $1", {slice, at_once});
      receipt_.made_work_due = true;
    }
    return grants_ > grants_before;
  }

  Sql& sql_;
  std::optional<Money> available_;
  Receipt& receipt_;
  Money granted_;
  std::int64_t grants_ = 0;
};

// One query tells which sets are worth a query of their own, since an account may have thousands that wait.
std::vector<HeldSet> read_held_sets(Sql& sql, Id account, Instant now) {
  static const std::string select = fmt::format(R"(
      SELECT id, first_run + total,
             (SELECT r.id FROM runs r WHERE r.run_set_id = s.id AND {0} LIMIT 1),
             (SELECT min(needs) FROM (SELECT needs FROM runs r WHERE r.run_set_id = s.id AND {1}
                                      ORDER BY r.id LIMIT {2}) first_page)
      FROM run_sets s
      WHERE account_id = $1 AND ended_at IS NULL AND {3} AND cancelled_at IS NULL AND expires_at > $2
      AND EXISTS (SELECT 1 FROM runs r WHERE r.run_set_id = s.id AND {1}) ORDER BY s.expires_at, s.id)",
                                                with_numbers(topping_up), with_numbers(held),
                                                held_runs_per_page, with_numbers("accepted = {accepted}"));
  return sql.all(select, {account, now}, [](Row& row) {
    return HeldSet{row.next<Id>(), row.next<Id>(), row.next<std::optional<Id>>().has_value(),
                   row.next<Money>()};
  });
}

bool is_topping_up(Sql& sql, const HeldSet& set) {
  return set.was_topping_up &&
         sql.scalar(fmt::format("SELECT id FROM runs r WHERE run_set_id = $1 AND {} LIMIT 1",
                                with_numbers(topping_up)),
                    {set.id})
             .has_value();
}

}  // namespace

std::vector<Id> accounts_with_held_runs(Sql& sql) {
  static const std::string select = with_numbers(R"(
      SELECT DISTINCT account_id FROM run_sets s WHERE ended_at IS NULL AND accepted = {accepted}
      AND EXISTS (SELECT 1 FROM runs r WHERE r.run_set_id = s.id AND {is_held}))");
  return sql.all(select, {}, [](Row& row) { return row.next<Id>(); });
}

void fund_held_runs(Sql& sql, Id account, Instant now, Receipt& receipt) {
  const std::vector<HeldSet> sets = read_held_sets(sql, account, now);
  std::optional<Money> available = read_funds(sql, account, now).available();
  Funder funder(sql, available, receipt);
  for (const HeldSet& set : sets) {
    if (set.was_topping_up) funder.fund(set, topping_up);
  }
  if (std::ranges::none_of(sets, [&](const HeldSet& set) { return is_topping_up(sql, set); })) {
    for (const HeldSet& set : sets) {
      if (funder.can_cover(set.least_need)) funder.fund(set, held);
    }
  }
  move_funds(sql, account, {}, funder.granted(), now);
  if (available) *available -= funder.granted();
  receipt.available[account] = available;
}

}  // namespace otium::store
