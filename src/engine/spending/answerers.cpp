#include "engine/spending/answerers.h"

#include <fmt/format.h>

namespace otium::engine {
namespace {

core::AnswererId id_of(std::string_view kind, std::string_view name) {
  return stable_hash(name, stable_hash(kind));
}

}  // namespace

core::AnswererId simulated_answerer() { return id_of("simulated", ""); }

core::AnswererId named_model(std::string_view name) { return id_of("model", name); }

core::AnswererId unnamed_model(std::string_view server_url, std::string_view product) {
  return id_of("server", fmt::format("{} {}", server_url, product));
}

core::AnswererId tool_answerer(const store::Destination& tool) { return id_of("tool", tool.url); }

core::AnswererId answerer_at(const config::Config& config, std::string_view product,
                             const plan::Placement& placement) {
  const config::Pool* pool = config.find_pool(placement.pool);
  if (pool && pool->is_simulated()) return simulated_answerer();
  const core::AnswererId model =
      !placement.model.empty() && placement.model != product
          ? named_model(placement.model)
          : unnamed_model(pool && !pool->urls.empty() ? pool->urls.front() : "", product);
  const plan::RequestEdits& edits = placement.request;
  if (edits.empty()) return model;
  return stable_hash(Json::array({edits.set, Json::Array(edits.drop.begin(), edits.drop.end())}).dump(),
                     model);
}

core::Answerers present_answerers(const config::Config& config, std::span<const store::ToolRecord> tools) {
  core::Answerers answerers;
  for (const plan::Product& product : config.catalog.products) {
    std::vector<core::AnswererId>& models = answerers.products[product.name];
    models.push_back(answerer_at(config, product.name, product.home));
    if (product.overflow) models.push_back(answerer_at(config, product.name, *product.overflow));
  }
  for (const store::ToolRecord& tool : tools) answerers.tools[tool.name] = {tool_answerer(tool.destination)};
  return answerers;
}

std::string digest_of_answerers(const core::Answerers& answerers, const plan::Plan& plan) {
  std::uint64_t digest = 0;
  const auto add = [&](const core::Answerers::ByName& known, const std::string& name) {
    const auto found = known.find(name);
    if (found != known.end()) digest = stable_hash(std::to_string(found->second.front()), digest);
  };
  for (const plan::Step& step : plan.steps) {
    add(answerers.products, step.product);
    add(answerers.products, step.policy.fallback_product);
    add(answerers.tools, step.tool_endpoint);
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace otium::engine
