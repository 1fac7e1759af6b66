#pragma once

#include <set>
#include <vector>

#include "estimate/attempt.h"
#include "estimate/projection.h"
#include "estimate/totals.h"
#include "estimate/walk.h"

namespace otium::estimate {

// What real items will cost and how long they will take, from their rendered requests. It keeps sums and a
// bounded set of hashes, so its memory does not follow the items.
class Estimator {
 public:
  using ProductNames = std::set<std::string, std::less<>>;

  // The plan, the assets and the catalog must outlive it. Calls for `batch_products` have the batch price.
  Estimator(const plan::Plan& plan, const expr::Assets& assets, const plan::Catalog& catalog,
            plan::PriceList prices, ProductNames batch_products = {});

  // Steps and elements that have ended are left out, and their real outputs go into the later requests.
  void add(const RunSoFar& run, std::string_view custom_id = {});
  void add_invalid_input();

  // A set step reads answers that do not exist yet, so it is always priced. This excludes one.
  void leave_out_set_step(int step) { left_out_.insert(step); }

  // Ordinary lines at temperature 0 that repeat an earlier one then cost nothing.
  void share_ordinary_answers() { ordinary_requests_.emplace(); }

  Totals totals(const Measurements& measured = {}) const;

 private:
  // The list of a set step: what the items with a known output add, and what placeholders add for the others.
  struct SetList {
    ListSize known;
    ListSize guessed;
  };

  double get_price_factor(const plan::Step& step, std::string_view product) const;
  void apply_batch_discount(StepTotals& sum, const plan::Step& step) const;
  void add_ordinary_request(const Json& body);
  void add_tasks(const RunSoFar& run, const ExpectedTasks& tasks);
  void add_set_step(StepTotals& sum, int index, const Measurements& measured) const;
  void add_durations(Totals& totals, const Measurements& measured) const;
  void add_whole_duration(Totals& totals, const Measurements& measured) const;

  const plan::Plan& plan_;
  const plan::Catalog& catalog_;
  plan::PriceList prices_;
  ProductNames batch_products_;
  Walk walk_;
  std::vector<plan::Step> priced_;  // copies of the steps, with the token counts of the task at hand
  std::vector<WorkLeft> left_;      // by step
  std::vector<SetList> lists_;      // by step
  std::set<int> left_out_;
  std::optional<SeenRequests> ordinary_requests_;
  Totals sums_;  // `totals` adds the set steps, the overall costs and a workflow's durations
};

}  // namespace otium::estimate
