#include <algorithm>

#include <fmt/core.h>

#include "compiler/passes.h"

namespace otium::compiler {
namespace {

bool is_workflow_name(std::string_view name) {
  return !name.empty() && name.size() <= 63 && name[0] != '_' && name[0] != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string_view::npos;
}

std::optional<std::string> read_name(Reporter& reporter, const Mapping& workflow, std::string_view key) {
  const yaml::Node* node = workflow.scalar(key);
  if (!node) return std::nullopt;
  if (is_workflow_name(node->text)) return node->text;
  refuse_value(reporter, *node, in_quotes(key),
               "at most 63 lower-case letters, digits, _ and -, starting with a letter or digit");
  return std::nullopt;
}

void read_input_schema(PartialPlan& partial, const Mapping& input) {
  const yaml::Node* node = input.find("schema");
  const CompiledSchema* compiled = node ? partial.schemas.compile(*node) : nullptr;
  if (!compiled) return;
  partial.input = ValueType(compiled->schema.shape());
  partial.plan.input_schema = std::make_shared<const schema::Schema>(compiled->schema);
  partial.plan.input_schema_json = compiled->inlined;
}

void read_file_properties(PartialPlan& partial, const Mapping& input) {
  const yaml::Node* names = input.list("files", "a list of the properties that hold paths, such as [file]");
  if (!names) return;
  for (const yaml::Node& name : names->elements) {
    if (!name.is_scalar() || name.is_null()) {
      refuse_value(partial.reporter, name, "this entry of 'files'", "a property's name");
    } else if (!partial.input.may_have(name.text) ||
               !partial.input.field(name.text).may_be(Json::Type::string)) {
      partial.reporter.error(name, "unknown_field",
                             fmt::format("the input schema has no text {} to hold a path; list it under the "
                                         "schema's 'properties' with type: string",
                                         in_quotes(name.text)));
    }
    if (!std::ranges::contains(partial.plan.files, name.text, &plan::FileProperty::name))
      partial.plan.files.push_back({name.text});
  }
}

DeclaredAsset read_asset(Reporter& reporter, const yaml::Entry& entry) {
  if (entry.value.is_scalar() && !entry.value.is_null()) {
    refuse_value(reporter, entry.value, "asset " + in_quotes(entry.key.text),
                 "{} or { key: LABEL } here, and publish its text in an asset bundle");
    return {};
  }
  const Mapping fields(reporter, entry.value, entry.key, "asset " + in_quotes(entry.key.text), keys::asset);
  if (fields.find("on_missing")) fields.require("key", "LABEL, as only a keyed asset can miss");
  DeclaredAsset asset{.fails_on_miss = fields.choice("on_missing", keys::skip_or_fail) == "fail"};
  if (fields.scalar("key", "a label for what picks its text, such as topic")) {
    asset.is_keyed = true;
  } else if (!fields.has_unread_parts() && !fields.find("key") && !fields.find("on_missing")) {
    asset.is_keyed = false;
  }
  return asset;
}

void read_assets(PartialPlan& partial, const Mapping& workflow) {
  const yaml::Node* assets =
      workflow.named_entries("assets", "a mapping such as { tone: {}, policy: { key: topic } }");
  if (!assets) {
    partial.are_assets_known = !workflow.find("assets");
    return;
  }
  for (const yaml::Entry& entry : assets->entries) {
    const DeclaredAsset asset = read_asset(partial.reporter, entry);
    partial.assets.emplace(entry.key.text, asset);
    partial.plan.assets.push_back({entry.key.text, asset.is_keyed.value_or(false)});
  }
}

}  // namespace

void read_declarations(PartialPlan& partial, const Mapping& workflow) {
  workflow.require("name", "my-workflow");
  partial.plan.name = read_name(partial.reporter, workflow, "name").value_or("");
  partial.plan.description = workflow.text("description").value_or("");
  partial.plan.asset_bundle =
      read_name(partial.reporter, workflow, "asset_bundle").value_or(partial.plan.name);
  if (const yaml::Node* named = workflow.named_entries("schemas", "a mapping of names to JSON Schemas")) {
    partial.schemas.declare(*named);
  } else if (workflow.find("schemas")) {
    partial.schemas.mark_unreadable();
  }
  if (const std::optional<Mapping> input = workflow.mapping("input", keys::input)) {
    read_input_schema(partial, *input);
    read_file_properties(partial, *input);
  }
  read_assets(partial, workflow);
  if (const std::optional<Mapping> tools = workflow.mapping("tools", keys::tools)) {
    tools->require("endpoint", "NAME");
    partial.tool_endpoint = tools->text("endpoint").value_or("");
  }
}

}  // namespace otium::compiler
