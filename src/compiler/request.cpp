#include "compiler/request.h"

#include <algorithm>

#include "compiler/advice/asset_order.h"
#include "compiler/advice/pitfalls.h"
#include "compiler/advice/placeholders.h"

namespace otium::compiler {
namespace {

using expr::Template;

bool is_constant(const Template& form) { return form.kind == Template::Kind::constant && !form.when; }

Template named(std::string key, Template form) {
  form.key = std::move(key);
  return form;
}

class RequestReader {
 public:
  explicit RequestReader(const Site& site)
      : site_(site),
        reporter_(site.partial.reporter),
        order_(reporter_, site.step.step.set_scope),
        placeholders_(site) {}

  Template value(const yaml::Node& node) {
    if (node.is_scalar()) return scalar(node);
    Template form{.kind = node.is_mapping() ? Template::Kind::object : Template::Kind::array};
    for (const yaml::Node& element : node.elements) form.parts.push_back(value(element));
    for (const yaml::Entry& entry : node.entries)
      form.parts.push_back(named(entry.key.text, value(entry.value)));
    if (!std::ranges::all_of(form.parts, is_constant)) return form;
    return {.constant = folded(std::move(form))};
  }

  Template body(const yaml::Entry& body) {
    Template form{.kind = Template::Kind::object};
    if (!body.value.is_mapping()) {
      refuse_value(reporter_, body.value, "'body'", "a mapping with 'messages'");
      return form;
    }
    const yaml::Entry* listed = find_meant(reporter_, body.value, "messages");
    if (!listed) {
      reporter_.error(body.key, "missing_key",
                      "'body' needs 'messages'; add messages: [{ role: user, content: ... }]");
    }
    for (const yaml::Entry& entry : body.value.entries) {
      if (entry.key.text == "model") {
        reporter_.error(entry.key, "unknown_key",
                        "'body' takes no 'model'; the step's target.product picks it");
      }
      warn_of_stray_field(reporter_, entry.key);
      if (entry.key.text == "n") warn_of_unused_choices(reporter_, entry.value);
      form.parts.push_back(
          named(entry.key.text, &entry == listed ? messages(entry.value) : value(entry.value)));
    }
    return form;
  }

  Template embedded_text(const yaml::Node& node) {
    if (node.is_scalar() && !node.is_null()) {
      Template form = parse_and_bind_text(node);
      placeholders_.add_text(node, form.text);
      placeholders_.report_findings();
      return form;
    }
    refuse_value(reporter_, node, "'embed'",
                 R"(a text, such as "${input.text}"; the model goes in 'target')");
    return {};
  }

 private:
  static Json folded(Template form) {
    Json::Array elements;
    Json::Object members;
    for (Template& part : form.parts) {
      if (form.kind == Template::Kind::array) {
        elements.push_back(std::move(part.constant));
      } else {
        members.emplace_back(std::move(part.key), std::move(part.constant));
      }
    }
    return form.kind == Template::Kind::array ? Json(std::move(elements)) : Json(std::move(members));
  }

  Template parse_and_bind_text(const yaml::Node& node) const {
    const Binder binder(site_, node);
    std::vector<expr::SyntaxError> errors;
    Template form{.kind = Template::Kind::text, .text = expr::parse_text(node.text, errors)};
    for (const expr::SyntaxError& error : errors) binder.error(error);
    for (expr::Binding& binding : form.text.bindings) binder.bind_value(binding.path);
    return form;
  }

  Template text(const yaml::Node& node) {
    Template form = parse_and_bind_text(node);
    if (is_in_prompt_) {
      placeholders_.add_text(node, form.text);
      order_.pass(form.text, node);
    } else {
      warn_of_unfilled_binding(reporter_, node);
    }
    return form;
  }

  Template scalar(const yaml::Node& node) {
    if (node.type() != Json::Type::string) return {.constant = node.to_json()};
    Template form = text(node);
    const auto& [start, bindings] = form.text;
    if (bindings.empty()) return {.constant = start};
    if (start.empty() && bindings.size() == 1 && bindings[0].text_after.empty())
      form.kind = Template::Kind::value;
    return form;
  }

  static bool is_one_binding(const yaml::Node& node) {
    return node.text.starts_with("${") && node.text.ends_with('}');
  }

  Template messages(const yaml::Node& node) {
    if (is_one_binding(node)) return value(node);
    if (node.elements.empty()) {
      refuse_value(reporter_, node, "'messages'", "a list such as [{ role: user, content: ... }]");
    }
    Template form{.kind = Template::Kind::array};
    is_in_prompt_ = true;
    for (const yaml::Node& element : node.elements) {
      form.parts.push_back(is_one_binding(element) ? value(element) : message(element));
    }
    is_in_prompt_ = false;
    placeholders_.report_findings();
    order_.mark_shared(form);
    return form;
  }

  Template message(const yaml::Node& node) {
    const Mapping fields(reporter_, node, node, "a message", keys::message);
    fields.require("role", "user");
    if (!fields.find("tool_calls") && !fields.find("function_call") && !node.is_null()) {
      fields.require("content", "TEXT");
    }
    if (const yaml::Node* role = fields.find("role"); role && !is_one_binding(*role)) {
      fields.choice("role", keys::roles);
    }
    Template form{.kind = Template::Kind::object};
    for (const yaml::Entry& entry : node.entries) {
      if (&entry == fields.entry("when")) continue;
      const bool is_content = &entry == fields.entry("content");
      form.parts.push_back(
          named(entry.key.text, is_content ? content(entry.value, fields) : value(entry.value)));
    }
    return guarded(std::move(form), fields.find("when"));
  }

  Template guarded(Template form, const yaml::Node* when) {
    if (when) form.when = read_condition(site_, *when);
    if (form.when) order_.pass(*form.when);
    return form;
  }

  Template content(const yaml::Node& node, const Mapping& message) {
    if (node.is_null() && (message.find("tool_calls") || message.find("function_call"))) return {};
    if (node.is_null() || node.is_mapping()) {
      refuse_value(reporter_, node, "'content'",
                   R"(a text such as "${input.text}", in quotes if it starts with {, or a list of sections)");
      return {};
    }
    if (node.is_scalar()) return text(node);
    const bool has_parts = std::ranges::any_of(node.elements, is_part);
    return has_parts ? parts(node) : sections(node.elements);
  }

  static bool is_part(const yaml::Node& node) { return node.find("type") != nullptr; }

  Template sections(std::span<const yaml::Node> nodes) {
    Template form{.kind = Template::Kind::sections};
    for (const yaml::Node& node : nodes) {
      if (node.is_scalar() && !node.is_null()) {
        form.parts.push_back(text(node));
        continue;
      }
      const Mapping fields(reporter_, node, node, "a section", keys::section);
      fields.require("text", "TEXT");
      const yaml::Node* words = fields.scalar("text");
      form.parts.push_back(guarded(words ? text(*words) : Template{}, fields.find("when")));
    }
    return form;
  }

  // Among OpenAI's content parts, each run of sections becomes one text part.
  Template parts(const yaml::Node& list) {
    Template form{.kind = Template::Kind::array};
    for (auto next = list.elements.begin(); next != list.elements.end();) {
      if (is_part(*next)) {
        form.parts.push_back(part(*next++));
        continue;
      }
      const auto end = std::find_if(next, list.elements.end(), is_part);
      Template& joined = form.parts.emplace_back(Template{.kind = Template::Kind::object});
      joined.parts.push_back({.key = "type", .constant = "text"});
      joined.parts.push_back(named("text", sections({next, end})));
      next = end;
    }
    return form;
  }

  Template part(const yaml::Node& node) {
    Template form{.kind = Template::Kind::object};
    for (const auto& [key, held] : node.entries) {
      if (key.text == "when") continue;
      form.parts.push_back(
          named(key.text, key.text == "text" && held.is_scalar() ? text(held) : value(held)));
    }
    return guarded(std::move(form), node.find("when"));
  }

  const Site& site_;
  Reporter& reporter_;
  AssetOrder order_;
  PlaceholderCheck placeholders_;
  bool is_in_prompt_ = false;
};

}  // namespace

expr::Template read_value(const Site& site, const yaml::Node& node) {
  return RequestReader(site).value(node);
}

expr::Template read_body(const Site& site, const yaml::Entry& body) { return RequestReader(site).body(body); }

expr::Template read_embedded_text(const Site& site, const yaml::Node& node) {
  return embedding_request(RequestReader(site).embedded_text(node));
}

expr::Template embedding_request(expr::Template text) {
  return {.kind = Template::Kind::object, .parts = {named("input", std::move(text))}};
}

}  // namespace otium::compiler
