#include "cli/quote/prompt_advice.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include <fmt/core.h>
#include <boost/container_hash/hash.hpp>

#include "base/footprint.h"
#include "cli/display.h"
#include "cli/terminal.h"
#include "plan/prefixes.h"

namespace otium::cli {
namespace {

constexpr std::int64_t most_items_read = 10'000;
constexpr std::size_t most_bytes_read = std::size_t{64} << 20;
constexpr std::size_t long_text = 512;  // bytes
constexpr std::int64_t few_items = 20;  // one in this many

// What the items show about one step.
class PromptStudy {
 public:
  PromptStudy(const plan::Step& step, const config::Config& config) : step_(step) {
    const plan::Product* product = config.catalog.find_product(step.product);
    const config::Pool* pool = product ? config.find_pool(product->home.pool) : nullptr;
    if (pool) context_tokens_ = pool->limits.context_tokens;
  }

  void add(const expr::Scope& scope) {
    Start start;
    plan::walk_prompt(step_, scope, [&](const plan::PromptPiece& piece) {
      add_piece(piece, start);
      return true;
    });
    if (context_tokens_ && backend::estimate_tokens(start.text_bytes) > *context_tokens_) ++too_long_;
  }

  void advise(std::int64_t items) const {
    const auto worst = std::ranges::max_element(hidden_, {}, [](const auto& entry) { return entry.second; });
    if (worst != hidden_.end() && worst->second > items / few_items) {
      const auto& [shared, varying] = worst->first;
      warn(
          fmt::format("{0}: ${{{1}}} is long and the same in many calls, but stands behind ${{{2}}}, which "
                      "differs. Put it first, and a server computes it once for them all.",
                      step_.key, shared, varying));
    }
    if (too_long_ == 0) return;
    warn(fmt::format(
        "{}: the server takes {} tokens in a call, and the prompt seems longer for {} of the first {}",
        step_.key, format_count(context_tokens_.value()), format_count(too_long_), counted(items, "item")));
  }

 private:
  // The prompt before a piece.
  struct Start {
    std::size_t hash = 0;
    std::size_t text_bytes = 0;
    const expr::Path* first_short_value = nullptr;
    const expr::Path* element = nullptr;  // of a list, which differs in each call
  };

  void add_piece(const plan::PromptPiece& piece, Start& start) {
    using enum expr::Root;
    const std::string_view text = piece.text.value_or("");
    const std::size_t hash = std::hash<std::string_view>{}(text);
    const expr::Root root = piece.source ? piece.source->root : unbound;
    boost::hash_combine(start.hash, hash);
    if (!text.starts_with("data:")) start.text_bytes += text.size();
    if (root == each_value || root == each_index) start.element = piece.source;
    if (root != input) return;
    if (text.size() < long_text) {
      if (!start.first_short_value) start.first_short_value = piece.source;
      return;
    }
    const bool is_repeated = !texts_.insert(hash).second;
    const bool has_new_start = starts_.insert(start.hash).second;
    const expr::Path* varying = is_repeated && has_new_start ? start.first_short_value : nullptr;
    if (start.element) varying = start.element;
    if (varying) ++hidden_[{piece.source->text(), varying->text()}];
  }

  const plan::Step& step_;
  std::optional<std::int64_t> context_tokens_;
  std::int64_t too_long_ = 0;
  std::unordered_set<std::size_t> texts_;                               // the hashes of the long ones
  std::unordered_set<std::size_t> starts_;                              // and of the prompts up to their ends
  std::map<std::pair<std::string, std::string>, std::int64_t> hidden_;  // by a long text and what hides it
};

}  // namespace

Result<> advise_on_prompts(const plan::Plan& plan, Spool& spool, const expr::Assets& assets,
                           const config::Config& config) {
  std::vector<PromptStudy> studies;
  for (const plan::Step& step : plan.steps) {
    if (!step.set_scope && !step.is_helper) studies.emplace_back(step, config);
  }
  const std::vector<StepResult> no_results(plan.steps.size());
  const tables::ItemSource next = TRY(spool.items());
  std::int64_t items = 0;
  for (std::size_t bytes = 0; items < most_items_read && bytes < most_bytes_read; ++items) {
    const std::optional<tables::Item> item = TRY(next());
    if (!item) break;
    bytes += footprint_of(item->input) * studies.size();
    for (PromptStudy& study : studies) study.add({item->input, no_results, assets});
  }
  for (const PromptStudy& study : studies) study.advise(items);
  return {};
}

}  // namespace otium::cli
