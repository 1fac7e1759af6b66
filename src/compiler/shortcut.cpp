#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "compiler/advice/same_model.h"
#include "compiler/passes.h"
#include "compiler/paths/binder.h"
#include "compiler/request.h"
#include "estimate/guess.h"

namespace otium::compiler {
namespace {

using expr::Template;

constexpr std::size_t deepest_field = 4;
constexpr int alternatives_of_draft = 5;  // some models give no more

// Answers ---------------------------------------------------------------------------------------------------

std::optional<Json::Array> values_of(const schema::Shape& shape) {
  if (std::optional<Json::Array> listed = shape.values()) return listed;
  using enum Json::Type;
  const bool is_flag = std::ranges::none_of(std::array{number, string, array, object},
                                            [&](Json::Type type) { return shape.may_be(type); });
  return is_flag ? std::optional(Json::Array{true, false}) : std::nullopt;
}

// Adds the values that can stand at `place`. Gives the name of a field that can have any, if there is one.
std::optional<std::string> collect_choices(const schema::Shape& shape, const plan::Choice& place,
                                           std::vector<plan::Choice>& choices) {
  const std::string prefix = place.name.empty() ? "" : place.name + ".";
  if (const std::optional<Json::Array> values = values_of(shape)) {
    for (const Json& value : *values) {
      plan::Choice& choice = choices.emplace_back(plan::Choice{prefix, place.fields, value});
      expr::append_text(choice.name, value);
    }
    return std::nullopt;
  }
  const std::optional<std::vector<std::string>> fields = shape.properties();
  if (!fields || place.fields.size() == deepest_field) return place.name;
  for (const std::string& field : *fields) {
    plan::Choice inner{prefix + field, place.fields};
    inner.fields.push_back(field);
    if (auto open = collect_choices(shape.property(field), inner, choices)) return open;
  }
  return std::nullopt;
}

std::vector<plan::Choice> read_choices(Reporter& reporter, const PartialStep& step) {
  std::vector<plan::Choice> choices;
  std::optional<std::string> open = "";
  if (const auto* rule = step.logic.find_validator<plan::FitsSchema>()) {
    open = collect_choices(rule->schema.shape(), {}, choices);
  } else if (const auto* listed = step.logic.find_validator<plan::IsOneOf>()) {
    for (const auto& [spelling, value] : listed->values) choices.push_back({spelling, {}, value});
    open.reset();
  }
  if (!open) return choices;
  reporter.error(step.fields.entry("shortcut")->key, "open_output",
                 open->empty()
                     ? "a shortcut learns answers from a closed set; give the step a one_of "
                       "validator, or a json_schema whose fields are all enums or booleans"
                     : fmt::format("a shortcut learns answers from a closed set, and the field {} is "
                                   "no enum or boolean; list its values, or ask for it in another step",
                                   in_quotes(*open)));
  return {};
}

// A field's name may be left out where that is clear, and so may `.true`.
std::vector<std::size_t> find_choices(const std::vector<plan::Choice>& choices, const std::string& name) {
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const plan::Choice& choice = choices[index];
    if (choice.name == name) return {index};
    if (!choice.fields.empty() && (choice.name.ends_with("." + name) || choice.name == name + ".true"))
      found.push_back(index);
  }
  return found;
}

// The promise -----------------------------------------------------------------------------------------------

std::optional<double> read_share(Reporter& reporter, const yaml::Node* node, std::string_view subject) {
  if (!node) return std::nullopt;
  const std::optional<double> share = node->to_json().real();
  if (share && *share > 0 && *share < 1) return share;
  refuse_value(reporter, *node, subject, "a share above 0 and below 1, such as 0.95");
  return std::nullopt;
}

void read_recalls(Reporter& reporter, const Mapping& fields, plan::Shortcut& shortcut) {
  const yaml::Node* recalls =
      fields.named_entries("recall", "a mapping of labels to shares, such as { refund: 0.9 }");
  if (!recalls || shortcut.choices.empty()) return;
  for (const auto& [label, share] : recalls->entries) {
    const std::vector<std::size_t> found = find_choices(shortcut.choices, label.text);
    const double wanted = read_share(reporter, &share, "this recall").value_or(1);
    if (found.size() == 1) {
      shortcut.recalls.push_back({found.front(), wanted});
      continue;
    }
    std::vector<std::string> names;
    for (std::size_t index = 0; index < shortcut.choices.size(); ++index) {
      if (found.empty() || std::ranges::contains(found, index)) names.push_back(shortcut.choices[index].name);
    }
    reporter.error(label, "bad_value",
                   found.empty() ? fmt::format("the step never answers {}; {}", in_quotes(label.text),
                                               reporter.advice(label.text, names, ""))
                                 : fmt::format("several fields can be {}; write {}", in_quotes(label.text),
                                               alternatives(names)));
  }
}

// What it learns from ---------------------------------------------------------------------------------------

// Adds a line with the path's value, unless there is one.
void add_line(Template& text, expr::Path path, std::optional<expr::Condition> when) {
  const auto is_same = [&](const Template& line) {
    return !line.when && line.text.bindings.front().path.text() == path.text();
  };
  if (std::ranges::any_of(text.parts, is_same)) return;
  text.parts.push_back({.kind = Template::Kind::text,
                        .when = std::move(when),
                        .text = {.start = text.parts.empty() ? "" : "\n", .bindings = {{std::move(path)}}}});
}

// An asset varies only by its key. A line is there when its part of the prompt is.
void add_varying_values(const Template& form, std::optional<expr::Condition> when, Template& text) {
  if (form.when)
    when = when ? expr::Condition{.op = expr::Operator::all, .operands = {*when, *form.when}} : form.when;
  for (const expr::Binding& binding : form.text.bindings) {
    const expr::Path& path = binding.path;
    if (path.root != expr::Root::asset) add_line(text, path, when);
    if (path.root == expr::Root::asset && !path.index.empty()) add_line(text, path.index.front(), when);
  }
  for (const Template& part : form.parts) add_varying_values(part, when, text);
}

void add_named_value(const Site& site, const yaml::Node& node, Template& text) {
  if (!node.is_scalar() || node.is_null())
    return refuse_value(site.partial.reporter, node, "'on'", "a path such as input.text, or a list of them");
  const Binder binder(site, node);
  expr::Parsed<expr::Path> path = expr::parse_path(node.text);
  if (!path) return binder.error(path.error());
  binder.bind_value(*path);
  add_line(text, *std::move(path), std::nullopt);
}

Template read_learned_text(const Site& site, const Mapping& fields) {
  Template text{.kind = Template::Kind::sections};
  const yaml::Node* on = fields.find("on");
  if (on && !on->elements.empty()) {
    for (const yaml::Node& element : on->elements) add_named_value(site, element, text);
  } else if (on) {
    add_named_value(site, *on, text);
  } else {
    add_varying_values(site.step.logic.request, std::nullopt, text);
  }
  return text;
}

// Helpers ---------------------------------------------------------------------------------------------------

// It runs when the step would, and accepts any answer.
PartialStep begin_helper(const PartialStep& helped, std::string_view role, std::string product) {
  return {.source = helped.source,
          .fields = helped.fields,
          .step = {.key = fmt::format("{}.{}", helped.step.key, role),
                   .is_helper = true,
                   .product = std::move(product),
                   .line = helped.step.line},
          .logic = {.when = helped.logic.when, .after = helped.logic.after},
          .edges = helped.edges};
}

PartialStep embedding_helper(const PartialStep& helped, std::string product) {
  PartialStep helper = begin_helper(helped, "embed", std::move(product));
  helper.step.endpoint = plan::Endpoint::embeddings;
  helper.logic.request = embedding_request(*helped.logic.learned_text);
  helper.logic.request.parts.push_back({.key = "encoding_format", .constant = "base64"});
  return helper;
}

PartialStep drafting_helper(const PartialStep& helped, std::string product) {
  PartialStep helper = begin_helper(helped, "draft", std::move(product));
  helper.step.allow_truncated = true;
  helper.step.response_schema = response_schema_of(helped);
  helper.step.estimate = helped.step.estimate;
  helper.reuse = helped.reuse;
  helper.tokens_in = helped.tokens_in;
  helper.tokens_out = helped.tokens_out.value_or(estimate::guess_tokens_out(helped.logic));
  std::vector<Template>& fields = (helper.logic.request = helped.logic.request).parts;
  std::erase_if(fields, [](const Template& field) { return field.key.ends_with("logprobs"); });
  fields.push_back({.key = "logprobs", .constant = true});
  fields.push_back({.key = "top_logprobs", .constant = alternatives_of_draft});
  return helper;
}

// Why a step of this kind can have no shortcut, if it cannot.
std::optional<std::string_view> find_obstacle(const plan::Step& step) {
  if (step.kind != plan::StepKind::model || step.is_embedding())
    return "only a step with a 'body' takes a 'shortcut'; remove it";
  if (step.set_scope) return "a shortcut learns from many items, and this step runs once a set; remove it";
  if (step.has_elements()) {
    return "a step with 'for_each', 'samples' or 'reduce' takes no 'shortcut'; make each element an item of "
           "its own";
  }
  return std::nullopt;
}

}  // namespace

void read_shortcut(const Site& site) {
  PartialStep& step = site.step;
  Reporter& reporter = site.partial.reporter;
  const std::optional<Mapping> fields = step.fields.mapping("shortcut", keys::shortcut);
  if (!fields) return;
  if (const auto obstacle = find_obstacle(step.step))
    return reporter.error(step.fields.entry("shortcut")->key, "unknown_key", std::string(*obstacle));
  fields->require("agreement", "0.95, the share of the outputs that must equal the model's");
  plan::Shortcut& shortcut = step.step.shortcut.emplace();
  shortcut.agreement = read_share(reporter, fields->find("agreement"), "'agreement'").value_or(1);
  shortcut.confidence =
      read_share(reporter, fields->find("confidence"), "'confidence'").value_or(shortcut.confidence);
  if (step.is_output_known) shortcut.choices = read_choices(reporter, step);
  read_recalls(reporter, *fields, shortcut);
  step.logic.learned_text = read_learned_text(site, *fields);
  if (const auto embed = fields->mapping("embed", keys::target))
    step.embed_product = read_product(site.partial, *embed);
  if (const auto draft = fields->mapping("draft", keys::target)) {
    step.draft_product = read_product(site.partial, *draft);
    warn_about_same_model(reporter, site.partial.catalog, step.step.product, "draft", *draft);
  }
}

void add_helpers(PartialPlan& partial) {
  const std::size_t written = partial.steps.size();
  for (std::size_t number = 0; number < written; ++number) {
    const PartialStep helped = partial.steps[number];  // a copy, since adding a step moves the others
    const auto add = [&](PartialStep helper) {
      partial.steps[number].edges.emplace(partial.steps.size(), helped.source.key);
      partial.steps.push_back(std::move(helper));
      return static_cast<int>(partial.steps.size()) - 1;
    };
    if (!helped.embed_product.empty()) {
      const int helper = add(embedding_helper(helped, helped.embed_product));
      partial.steps[number].step.shortcut->embed_step = helper;
    }
    if (!helped.draft_product.empty()) {
      const int helper = add(drafting_helper(helped, helped.draft_product));
      partial.steps[number].step.shortcut->draft_step = helper;
    }
    if (partial.steps.size() <= max_steps) continue;
    return partial.reporter.error(
        helped.source.key, "too_many_steps",
        fmt::format("a workflow has at most {} steps, and a shortcut's 'embed' and 'draft' count as one each",
                    max_steps));
  }
}

}  // namespace otium::compiler
