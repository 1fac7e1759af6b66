#include "compiler/asset_bundle.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/yaml.h"

namespace otium::compiler {
namespace {

constexpr std::string_view bundle_form = "a bundle is an object whose entries are a text, or keys with texts";

Failure refuse_bundle(std::string message) {
  return fail(Fault::invalid, "invalid_assets", std::move(message), "assets");
}

Failure refuse_bundle_at(yaml::Position position, std::string_view message) {
  return refuse_bundle(fmt::format("line {}: {}", position.line, message));
}

Failure refuse_bundle_size(std::string_view excess) {
  return fail(Fault::too_large, "bundle_too_large",
              fmt::format("{}; a bundle holds at most {} and {} keys", excess, format_bytes(max_bundle_bytes),
                          max_bundle_keys),
              "assets");
}

std::string not_a_text(std::string_view name, std::optional<std::string_view> key, Json::Type type) {
  const std::string path = excerpt(name, 80) + (key ? "." + excerpt(*key, 80) : "");
  if (type == Json::Type::null) return fmt::format("`{}` has no text; write \"\" for an empty one", path);
  return fmt::format("`{}` is an {}, but {}", path, name_of(type), bundle_form);
}

Result<expr::Assets> within_bundle_limits(expr::Assets assets) {
  const std::size_t keys = count_keys(assets);
  if (keys > max_bundle_keys) return refuse_bundle_size(fmt::format("this one has {} keys", keys));
  if (assets.size() > max_bundle_keys) {
    return refuse_bundle_size(fmt::format("this one has {} entries", assets.size()));
  }
  const std::size_t bytes = assets_to_json(assets).dump().size();
  if (bytes > max_bundle_bytes) return refuse_bundle_size(fmt::format("this one has {} bytes", bytes));
  return assets;
}

// In YAML, `null` and `~` are taken as text. After a quoted key, as in JSON, null means that the text is
// missing.
Result<std::string> asset_text(const yaml::Entry& entry, std::string_view name,
                               std::optional<std::string_view> key) {
  const yaml::Node& value = entry.value;
  const bool is_missing =
      value.is_null() && (value.text.empty() || entry.key.style == yaml::Style::double_quoted);
  if (value.is_scalar() && !is_missing) return value.text;
  return refuse_bundle_at(entry.key.position, not_a_text(name, key, value.type()));
}

Result<std::string> asset_text(const Json& value, std::string_view name,
                               std::optional<std::string_view> key) {
  if (value.is_string()) return std::string(value.text());
  if (value.is_number() || value.is_bool()) return value.dump();
  return refuse_bundle(not_a_text(name, key, value.type()));
}

Result<expr::Asset> read_asset(const yaml::Entry& entry) {
  if (!entry.value.is_mapping()) return TRY(asset_text(entry, entry.key.text, std::nullopt));
  expr::KeyedAsset texts;
  for (const yaml::Entry& keyed : entry.value.entries) {
    texts[keyed.key.text] = TRY(asset_text(keyed, entry.key.text, keyed.key.text));
  }
  return texts;
}

Result<expr::Asset> read_asset(std::string_view name, const Json& value) {
  if (!value.is_object()) return TRY(asset_text(value, name, std::nullopt));
  expr::KeyedAsset texts;
  for (const auto& [key, text] : value.members()) texts[key] = TRY(asset_text(text, name, key));
  return texts;
}

void find_cut_texts(std::string_view source, const yaml::Node& node, std::vector<std::string>& warnings) {
  constexpr std::size_t most_warnings = 10;
  if (warnings.size() < most_warnings && yaml::is_cut_at_hash(source, node)) {
    warnings.push_back(fmt::format(
        "line {}: YAML reads the rest of this line from # on as a comment; put the text in quotes",
        node.position.line));
  }
  for (const yaml::Entry& entry : node.entries) find_cut_texts(source, entry.value, warnings);
}

}  // namespace

Result<expr::Assets> parse_assets(std::string_view yaml_or_json, std::vector<std::string>* warnings) {
  // Indentation, comments and escapes make a file larger than its content.
  const yaml::Document document =
      yaml::parse(yaml_or_json, {.max_bytes = 4 * max_bundle_bytes, .max_nodes = (4 * max_bundle_keys) + 1});
  if (!document.problems.empty()) {
    const yaml::Problem& problem = document.problems.front();
    if (problem.code == "too_large") return refuse_bundle_size("the file is too large");
    return refuse_bundle_at(problem.position, problem.message);
  }
  if (warnings) find_cut_texts(yaml_or_json, document.root.value(), *warnings);
  return assets_from_yaml(document.root.value());
}

Result<expr::Assets> assets_from_yaml(const yaml::Node& bundle) {
  if (!bundle.is_mapping()) return refuse_bundle_at(bundle.position, bundle_form);
  expr::Assets assets;
  for (const yaml::Entry& entry : bundle.entries) assets[entry.key.text] = TRY(read_asset(entry));
  return within_bundle_limits(std::move(assets));
}

Result<expr::Assets> assets_from_json(const Json& bundle) {
  if (!bundle.is_object()) return refuse_bundle(std::string(bundle_form));
  expr::Assets assets;
  for (const auto& [name, value] : bundle.members()) assets[name] = TRY(read_asset(name, value));
  return within_bundle_limits(std::move(assets));
}

Json assets_to_json(const expr::Assets& assets) {
  const Match to_json{
      [](const std::string& text) { return Json(text); },
      [](const expr::KeyedAsset& texts) { return Json(Json::Object(texts.begin(), texts.end())); }};
  Json::Object bundle;
  for (const auto& [name, asset] : assets) bundle.emplace_back(name, std::visit(to_json, asset));
  return bundle;
}

std::size_t count_keys(const expr::Assets& assets) {
  std::size_t keys = 0;
  for (const auto& [name, asset] : assets) {
    if (const auto* texts = std::get_if<expr::KeyedAsset>(&asset)) keys += texts->size();
  }
  return keys;
}

std::vector<std::string> missing_assets(const plan::Plan& plan, const expr::Assets* assets) {
  std::vector<std::string> missing;
  const auto kind = [](bool keyed) { return keyed ? "keyed" : "one text"; };
  for (const auto& [name, keyed] : plan.assets) {
    if (!assets) {
      missing.push_back(fmt::format("asset `{}` needs the bundle `{}`, which has no published version", name,
                                    plan.asset_bundle));
    } else if (const auto found = assets->find(name); found == assets->end()) {
      missing.push_back(fmt::format("asset `{}` is not in the bundle `{}`", name, plan.asset_bundle));
    } else if (std::holds_alternative<expr::KeyedAsset>(found->second) != keyed) {
      missing.push_back(fmt::format("asset `{}` is {} in the workflow but {} in the bundle `{}`", name,
                                    kind(keyed), kind(!keyed), plan.asset_bundle));
    }
  }
  return missing;
}

}  // namespace otium::compiler
