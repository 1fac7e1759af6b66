#include "engine/shortcuts/shortcut_digest.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "engine/spending/answerers.h"
#include "learning/chance.h"
#include "plan/logic.h"
#include "store/resolved_models.h"

namespace otium::engine {

std::uint64_t hash_row_request(const core::Terms& terms, const core::Run& run, int step,
                               const core::Entry* attempt) {
  const Digest digest = attempt && attempt->label ? attempt->label->request.digest
                                                  : core::digest_of_task(terms, run, {step}).value();
  std::uint64_t request = 0;
  std::memcpy(&request, digest.data(), sizeof request);
  return request;
}

ShortcutDigest::ShortcutDigest(const config::Config& config, const core::Terms& terms, int step) {
  const plan::Shortcut& settings = terms.step(step).shortcut.value();
  const core::Answerers answerers = present_answerers(config, {});
  for (const std::optional<int> asking : {std::optional(step), settings.embed_step, settings.draft_step}) {
    const auto models = asking ? answerers.of(terms, {}, *asking, 1) : std::span<const core::AnswererId>();
    hash_ = learning::Chance(hash_).bits(models.empty() ? 0 : models.front());
  }
  for (const expr::Template& line : terms.step(step).logic->learned_text.value().parts)
    hash_ = stable_hash(line.text.bindings.front().path.text(), hash_);
  for (const plan::Choice& choice : settings.choices) hash_ = stable_hash(choice.name, hash_);
  for (const auto& [choice, share] : settings.recalls)
    hash_ = stable_hash(fmt::format("{} {}", choice, share), hash_);
}

void ShortcutDigest::add_row(std::uint64_t request_hash) {
  hash_ = learning::Chance(hash_).bits(request_hash);
}

bool can_reuse_decisions(store::Sql& sql, const core::Terms& terms, int step, const store::Shortcut& earlier,
                         const store::ShortcutState& state) {
  const plan::Step& planned = terms.step(step);
  const bool must_be_fresh =
      planned.reuse == plan::Reuse::never || std::ranges::contains(terms.reuse.forced, planned.key);
  const bool is_as_strong =
      state.agreement >= planned.shortcut->agreement && state.confidence >= planned.shortcut->confidence;
  return terms.shortcut_mode != core::ShortcutMode::from_scratch && is_as_strong &&
         !(must_be_fresh && earlier.run_set < terms.reuse.first_set) &&
         !store::has_superseded_model(sql, earlier.run_set);
}

}  // namespace otium::engine
