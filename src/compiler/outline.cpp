#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/passes.h"

namespace otium::compiler {
namespace {

constexpr Duration default_tool_timeout = 30s;
constexpr Duration default_park_timeout = 12h;

// A key stands in paths, URLs and file names.
bool is_step_key(std::string_view key) {
  return expr::is_plain_name(key) && key.size() <= 63 && key[0] != '-' && count_characters(key) == key.size();
}

void outline_model(PartialPlan& partial, PartialStep& step) {
  step.fields.require("target", "{ product: otium-small }");
  if (step.fields.entry("embed")) {
    step.step.endpoint = plan::Endpoint::embeddings;
  } else {
    step.fields.require("body", "{ messages: [...] }");
  }
  if (const auto target = step.fields.mapping("target", keys::target)) {
    step.step.product = read_product(partial, *target);
  }
}

void outline_tool(const PartialPlan& partial, PartialStep& step) {
  const Mapping& tool = *(step.call = step.fields.mapping("tool", keys::tool));
  tool.require("name", "NAME");
  if (!partial.tool_endpoint)
    tool.require("endpoint", "NAME here, or tools: { endpoint: NAME } for every step");
  step.step.kind = plan::StepKind::tool;
  step.step.tool_name = tool.text("name").value_or("");
  step.step.tool_endpoint = tool.text("endpoint").value_or(partial.tool_endpoint.value_or(""));
  step.step.timeout = tool.duration("timeout").value_or(default_tool_timeout);
}

void outline_external(PartialStep& step) {
  const Mapping& external = *(step.call = step.fields.mapping("external", keys::external));
  step.step.kind = plan::StepKind::external;
  step.step.timeout = external.duration("timeout").value_or(default_park_timeout);
  step.step.skip_on_timeout = external.choice("on_timeout", keys::skip_or_fail) == "skip";
}

// False when it is not clear what kind of step was meant.
bool outline_kind(PartialPlan& partial, PartialStep& step) {
  const Mapping& fields = step.fields;
  const yaml::Entry* embed = fields.entry("embed");
  const yaml::Entry* chat = fields.entry(fields.entry("target") && !embed ? "target" : "body");
  std::vector<const yaml::Entry*> kinds{chat, embed, fields.entry("tool"), fields.entry("external"),
                                        fields.entry("value")};
  std::erase(kinds, nullptr);
  if (kinds.size() > 1) {
    partial.reporter.error(kinds[1]->key, "bad_step",
                           fmt::format("a step is of one kind, and this has '{}' and '{}'; make it two steps",
                                       kinds[0]->key.text, kinds[1]->key.text));
  } else if (kinds.empty() && !fields.has_unread_parts()) {
    partial.reporter.error(
        step.source.key, "bad_step",
        fmt::format("step {} does nothing; give it 'target' and 'body', 'tool', 'external' or 'value'",
                    in_quotes(step.step.key)));
  }
  if (chat || embed) {
    if (kinds.size() == 1) outline_model(partial, step);
  } else if (fields.entry("tool")) {
    outline_tool(partial, step);
  } else if (fields.entry("external")) {
    outline_external(step);
  } else if (fields.entry("value")) {
    step.step.kind = plan::StepKind::value;
  }
  return kinds.size() == 1;
}

void read_estimate(Reporter& reporter, PartialStep& step) {
  const std::optional<Mapping> fields = step.fields.mapping("estimate", keys::estimate);
  if (!fields) return;
  step.tokens_in = fields->integer("tokens_in", 0, max_estimated_tokens);
  step.tokens_out = fields->integer("tokens_out", 0, max_estimated_tokens);
  plan::Estimate& estimate = step.step.estimate;
  estimate.declares_tokens = step.tokens_in && step.tokens_out;
  estimate.p50 = fields->duration("p50");
  estimate.p95 = fields->duration("p95");
  if (estimate.p50 && estimate.p95 && *estimate.p95 < *estimate.p50) {
    refuse_value_if_new(reporter, *fields->find("p95"), "'p95'",
                        "at least 'p50', " + format_duration(*estimate.p50));
  }
}

PartialStep outline_step(PartialPlan& partial, const yaml::Entry& entry) {
  const std::string& key = entry.key.text;
  if (!is_step_key(key)) {
    refuse_value(partial.reporter, entry.key, "a step's key", "at most 63 ASCII letters, digits, _ and -");
  }
  PartialStep step{.source = entry,
                   .fields = {partial.reporter, entry.value, entry.key, "step " + in_quotes(key), keys::step},
                   .step = {.key = key, .line = entry.key.position.line}};
  const std::optional<std::string> scope = step.fields.choice("scope", keys::scopes);
  step.step.set_scope = scope == "set";
  step.is_scope_known = scope || !(step.fields.find("scope") || step.fields.has_unread_parts());
  step.step.is_optional = step.fields.flag("optional").value_or(false);
  if (const std::optional<std::string> reuse = step.fields.choice("reuse", keys::reuse)) {
    step.reuse = static_cast<plan::Reuse>(std::ranges::find(keys::reuse, *reuse) - keys::reuse.begin());
  }
  const bool is_kind_clear = outline_kind(partial, step);
  outline_repeat(partial.reporter, step);
  read_output(partial, step);
  if (!is_kind_clear || step.fields.has_unread_parts()) {
    step.answer = {};
    step.is_output_known = false;
  }
  read_estimate(partial.reporter, step);
  return step;
}

}  // namespace

std::string read_product(const PartialPlan& partial, const Mapping& holder) {
  holder.require("product", "otium-small");
  const yaml::Node* name = holder.scalar("product", "a product's name");
  if (!name) return {};
  if (name->text.empty()) {
    refuse_value(partial.reporter, *name, "'product'", "a product's name");
  } else if (partial.catalog && !partial.catalog->find_product(name->text)) {
    std::vector<std::string> names;
    names.reserve(partial.catalog->products.size());
    for (const plan::Product& product : partial.catalog->products) names.push_back(product.name);
    partial.reporter.error(*name, "unknown_product",
                           fmt::format("there is no product {}; {}", in_quotes(name->text),
                                       partial.reporter.advice(name->text, names, "the server offers none")));
  }
  return name->text;
}

void outline_steps(PartialPlan& partial, const Mapping& workflow) {
  constexpr std::string_view wanted = "a mapping of keys to steps, with at least one step";
  workflow.require("nodes", wanted);
  const yaml::Node* nodes = workflow.named_entries("nodes", wanted);
  if (!nodes) return;
  const yaml::Node& key = workflow.entry("nodes")->key;
  if (nodes->entries.empty()) {
    partial.reporter.error(key, "bad_value", fmt::format("'nodes' is empty; write {}", wanted));
    return;
  }
  if (nodes->entries.size() > max_steps) {
    partial.reporter.error(
        nodes->entries[max_steps].key, "too_many_steps",
        fmt::format("a workflow has at most {} steps, and this has {}; for_each repeats one step", max_steps,
                    nodes->entries.size()));
    return;
  }
  for (const yaml::Entry& entry : nodes->entries) {
    partial.step_numbers.emplace(entry.key.text, partial.steps.size());
    partial.steps.push_back(outline_step(partial, entry));
  }
  if (std::ranges::all_of(partial.steps, [](const PartialStep& step) { return step.step.set_scope; })) {
    partial.reporter.error(key, "bad_scope", "every step has scope: set; add one that runs for each item");
  }
}

}  // namespace otium::compiler
