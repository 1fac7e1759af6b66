#include "compiler/advice/asset_order.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::compiler {

// A set step runs once, so only its elements differ from one request to the next.
bool AssetOrder::varies(const expr::Path& path) const {
  if (path.root == expr::Root::unbound || path.root == expr::Root::asset) return false;
  return !is_set_step_ || path.root == expr::Root::each_value || path.root == expr::Root::each_index;
}

void AssetOrder::vary_by(const expr::Path& path) {
  for (const expr::Path& alternative : path.alternatives) vary_by(alternative);
  if (path.root == expr::Root::asset && !path.index.empty()) vary_by(path.index.front());
  if (!varies(path) || varying_.size() == 2) return;
  std::string text = path.text();
  if (varying_.empty() || varying_.front() != text) varying_.push_back(std::move(text));
}

void AssetOrder::check(const expr::Path& asset, const yaml::Node& scalar) {
  const std::string own_index = asset.index.empty() ? "" : asset.index.front().text();
  indexes_.insert(own_index);
  const auto other =
      std::ranges::find_if(varying_, [&](const std::string& path) { return path != own_index; });
  if (other == varying_.end() || !reported_.insert(asset.text()).second) return;
  reporter_.warn({scalar, asset.offset()}, "asset_after_item_data",
                 fmt::format("{} stands behind text that varies with {}, so a model server cannot reuse it; "
                             "move it ahead of that text",
                             excerpt(asset.text(2)), excerpt(*other)));
}

void AssetOrder::pass(const expr::Text& text, const yaml::Node& scalar) {
  for (const expr::Binding& binding : text.bindings) {
    if (binding.path.root == expr::Root::asset) check(binding.path, scalar);
    vary_by(binding.path);
  }
}

void AssetOrder::pass(const expr::Condition& condition) {
  vary_by(condition.path);
  for (const expr::Condition& operand : condition.operands) pass(operand);
}

void AssetOrder::mark_shared(expr::Template& messages) const {
  for (expr::Binding& binding : messages.text.bindings) {
    const auto is_asset = [](const expr::Path& path) { return path.root == expr::Root::asset; };
    binding.is_shared =
        (is_asset(binding.path) && std::ranges::all_of(binding.path.alternatives, is_asset)) ||
        indexes_.contains(binding.path.text());
  }
  for (expr::Template& part : messages.parts) mark_shared(part);
}

}  // namespace otium::compiler
