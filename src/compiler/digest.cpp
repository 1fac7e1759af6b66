#include "compiler/digest.h"

#include "base/crypto.h"

namespace otium::compiler {
namespace {

// Like JSON, but a number or a boolean keeps its spelling, which a prompt would show.
void append_content(std::string& out, const yaml::Node* node) {
  if (!node || node->is_null()) {
    out += "null";
  } else if (node->type() == Json::Type::string) {
    append_quoted(out, node->text);
  } else if (node->is_scalar()) {
    out += node->text;
  } else {
    out += node->is_mapping() ? '{' : '[';
    for (const yaml::Node& element : node->elements) append_content(out, &element);
    for (const auto& [key, value] : node->entries) {
      append_quoted(out, key.text);
      append_content(out, &value);
    }
    out += '}';
  }
  out += ',';
}

const yaml::Node* find_under(const yaml::Node& step, std::string_view outer, std::string_view inner) {
  const yaml::Node* holder = step.find(outer);
  return holder ? holder->find(inner) : nullptr;
}

}  // namespace

std::string document_digest(const yaml::Node& root) {
  std::string content;
  append_content(content, &root);
  return to_hex(sha256(content));
}

std::uint64_t request_digest(const PartialStep& step) {
  const plan::Step& settled = step.step;
  std::string content =
      Json::array({settled.set_scope, settled.product, settled.tool_endpoint, settled.tool_name}).dump();
  const yaml::Node& source = step.source.value;
  for (const yaml::Node* part :
       {source.find("body"), find_under(source, "tool", "args"), find_under(source, "external", "request")}) {
    append_content(content, part);
  }
  if (const yaml::Node* text = source.find("embed")) append_content(content, text);
  if (const yaml::Node* value = source.find("value")) append_content(content, value);
  if (settled.is_helper) content += plan::path_of(settled.endpoint);
  return stable_hash(content);
}

}  // namespace otium::compiler
